use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use proptest::prelude::*;

use super::*;
use crate::evidence::facts::{Call, PowerCut};
use crate::syscall::Handle;
use crate::syscall::changes::Change;

fn camera(folder: &Path) -> Camera {
    let state = folder.join("state");
    fs::create_dir(&state).unwrap();
    Camera::new(vec![folder.to_owned()], move |path| path.starts_with(&state))
}

#[test]
fn a_picture_is_put_back_whatever_was_done_since_and_the_rest_is_not_touched() {
    let folder = tempfile::tempdir().unwrap();
    let (at, mut camera) = (|name| folder.path().join(name), camera(folder.path()));
    for name in ["kept", "changed", "state/log", "state/gone"] {
        fs::write(at(name), name).unwrap();
    }
    symlink("kept", at("link")).unwrap();
    UnixListener::bind(at("state/socket")).unwrap();
    let (picture, stamp) = (camera.take().unwrap(), at("kept").metadata().unwrap().ctime_nsec());

    fs::write(at("changed"), "CHANGED").unwrap();
    fs::set_permissions(at("state/log"), Permissions::from_mode(0o400)).unwrap();
    for name in ["link", "state/gone", "state/socket"] {
        fs::remove_file(at(name)).unwrap();
    }
    fs::create_dir_all(at("state/gone/deeper")).unwrap();
    let mut prints = Fingerprints::default();
    assert_ne!(prints.of(&camera.take().unwrap()), prints.of(&picture));

    camera.restore(&picture).unwrap();
    let afresh = Camera::new(vec![folder.path().to_owned()], |_| true).take().unwrap();
    assert_eq!(prints.of(&afresh), prints.of(&picture));
    assert_eq!(fs::read_to_string(at("changed")).unwrap(), "changed");
    assert_eq!(at("kept").metadata().unwrap().ctime_nsec(), stamp);
}

#[test]
fn a_power_cut_loses_or_tears_what_the_state_has_not_synced_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (at, mut camera) = (|name| folder.path().join(name), camera(folder.path()));
    fs::write(at("state/old"), "old").unwrap();
    let mut synced = Synced::all_of(&camera.take().unwrap());
    fs::write(at("state/log"), "one\n").unwrap();
    let (path, file) = (at("state/log"), Handle::open(&at("state/log")).ok());
    synced.follow(&Change { call: Call::Fsync, path, file, writes_through: false });
    for (name, text) in [("state/log", "one\ntwo\n"), ("state/new", "newest"), ("cache", "cache")] {
        fs::write(at(name), text).unwrap();
    }
    let picture = camera.take().unwrap();
    for (cut, due) in [(PowerCut::Loses, ["one\n", ""]), (PowerCut::Tears, ["one\ntw", "new"])] {
        camera.restore(&synced.after(cut, &picture)).unwrap();
        let read = |name| fs::read_to_string(at(name)).unwrap();
        assert_eq!(["state/log", "state/new"].map(read), due);
        assert_eq!(["state/old", "cache"].map(read), ["old", "cache"]);
    }
}

#[test]
fn databases_are_alike_exactly_when_sqlite_finds_the_same_in_them() {
    let folder = tempfile::tempdir().unwrap();
    let (at, mut camera) = (|name| folder.path().join(name), camera(folder.path()));
    let database = rusqlite::Connection::open(at("state/db")).unwrap();
    database.execute_batch("PRAGMA journal_mode=WAL; CREATE TABLE t(x)").unwrap();
    for _ in 0..4 {
        database.execute("INSERT INTO t VALUES (randomblob(9000))", []).unwrap();
    }
    let (whole, log) = (camera.take().unwrap(), fs::read(at("state/db-wal")).unwrap());
    drop(database);
    let (mut prints, mut found) = (Fingerprints::default(), HashMap::new());
    let checkpointed = prints.of(&camera.take().unwrap());
    for length in (0..log.len()).step_by(2000).chain([log.len()]) {
        camera.restore(&whole).unwrap();
        File::options()
            .write(true)
            .open(at("state/db-wal"))
            .unwrap()
            .set_len(length as u64)
            .unwrap();
        let print = prints.of(&camera.take().unwrap());
        let database = rusqlite::Connection::open(at("state/db")).unwrap();
        let rows =
            database.query_row("SELECT count(*) FROM t", [], |row| row.get::<_, u32>(0)).ok();
        assert_eq!(*found.entry(print).or_insert(rows), rows, "{length}");
    }
    // No table, and then from no rows to four.
    assert_eq!((found.len(), found[&checkpointed]), (6, Some(4)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn each_byte_of_a_torn_file_is_old_or_new(old in "[ab]{0,1500}", new in "[ab]{0,1500}") {
        let torn = power_cut::torn(old.as_bytes(), new.as_bytes());
        let is_from = |text: &str, at: usize| text.as_bytes().get(at) == Some(&torn[at]);
        prop_assert!((0..torn.len()).all(|at| is_from(&old, at) || is_from(&new, at)));
        prop_assert!(torn.len() >= old.len().min(new.len()));
    }
}
