use std::fs::{self, File};
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use super::*;

/// The name of each file with a hit, and where in it.
fn places(report: &TreeReport) -> Vec<(&str, &str)> {
    let names = report.hits.iter().map(|found| found.path.file_name().unwrap().to_str().unwrap());
    names.zip(report.hits.iter().map(|found| found.inside.as_deref().unwrap_or(""))).collect()
}

fn scan(root: &Path) -> TreeReport {
    TreeScan::default().scan(&scanner(), root)
}

#[test]
fn links_fifos_and_holes_hold_nothing_up() {
    let (root, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let at = |name: &str| root.path().join(name);
    fs::write(outside.path().join("file"), SECRET).unwrap();
    symlink(outside.path(), at("to-folder")).unwrap();
    symlink(outside.path().join("file"), at("to-file")).unwrap();
    symlink("loop", at("loop")).unwrap();
    symlink(SECRET, at("link")).unwrap();
    fs::create_dir(at(SECRET)).unwrap();
    nix::unistd::mkfifo(&at("fifo"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let sparse = File::create(at("sparse")).unwrap();
    sparse.write_all_at(SECRET.as_bytes(), (1 << 39) - 7).unwrap();
    sparse.set_len(1 << 40).unwrap();

    let report = scan(root.path());
    assert_eq!(places(&report), [("link", "link target"), (SECRET, "file name"), ("sparse", "")]);
    assert_eq!((report.files, report.unread), (1, vec![]));
}

#[test]
fn extended_attributes_are_read() {
    let root = tempfile::tempdir().unwrap();
    for (name, value) in [("packed", gzip(&document())), ("plain", SECRET.into()), ("vain", vec![])]
    {
        let file = File::create(root.path().join(name)).unwrap();
        rustix::fs::fsetxattr(&file, "user.note", &value, rustix::fs::XattrFlags::empty()).unwrap();
    }
    let report = scan(root.path());
    assert_eq!(
        places(&report),
        [("packed", "extended attribute"), ("plain", "extended attribute")]
    );
}

#[test]
fn a_file_that_has_lost_its_name_is_opened() {
    let file = tempfile::tempfile().unwrap();
    file.write_all_at(&gzip(&document()), 0).unwrap();
    let found = scanner().scan_file(&file).unwrap();
    assert_eq!(found.hits, [(Some("gzip".into()), hit("key", Encoding::Raw, 1))]);
}

#[test]
fn a_repeated_scan_reports_the_present() {
    let root = tempfile::tempdir().unwrap();
    let (path, scanner, mut trees) = (root.path().join("file"), scanner(), TreeScan::default());
    // Writes of one size within one tick of the clock.
    for round in 0..20 {
        fs::write(&path, if round % 2 == 0 { SECRET.to_lowercase() } else { SECRET.into() })
            .unwrap();
        assert_eq!(trees.scan(&scanner, root.path()).hits.len(), round % 2);
    }
    std::thread::sleep(Duration::from_millis(60));
    let settled = trees.scan(&scanner, root.path());
    assert_eq!((settled.hits.len(), &trees.scan(&scanner, root.path())), (1, &settled));
    assert_eq!(trees.scan(&Scanner::new(&[]), root.path()).hits, []);

    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(trees.scan(&scanner, root.path()).hits[0].mode, 0o640);
    fs::write(&path, SECRET.to_lowercase()).unwrap();
    assert_eq!(trees.scan(&scanner, root.path()).hits, []);
}
