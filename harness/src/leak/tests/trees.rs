use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use super::super::content::Content;
use super::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::best())
        .read_to_end(&mut packed)
        .unwrap();
    packed
}

/// The secret amid text that compresses, so that it does not stand in the compressed bytes as it is.
fn document() -> Vec<u8> {
    let lines = |range: std::ops::Range<u32>| {
        range.map(|n| format!("line {n} {}\n", &SECRET[..20])).collect::<String>()
    };
    format!("{}{SECRET}\n{}", lines(0..200), lines(200..2000)).into()
}

/// The name of each file with a hit, and where in it.
fn places(report: &TreeReport) -> Vec<(&str, &str)> {
    let names = report.hits.iter().map(|found| found.path.file_name().unwrap().to_str().unwrap());
    names.zip(report.hits.iter().map(|found| found.inside.as_deref().unwrap_or(""))).collect()
}

fn scan(root: &Path) -> TreeReport {
    TreeScan::default().scan(&scanner(), root)
}

#[test]
fn compressed_files_are_opened_as_far_as_they_go() {
    let root = tempfile::tempdir().unwrap();
    let packed = gzip(&document());
    for (name, bytes) in [
        ("cut", packed[..packed.len() / 2].to_vec()),
        ("damaged", [&packed[..10], &[0xff; 50]].concat()),
        ("deep", gzip(&gzip(&gzip(&packed)))),
        ("members", [gzip(b"first"), packed.clone()].concat()),
        ("nested", zstd::encode_all(&packed[..], 3).unwrap()),
    ] {
        fs::write(root.path().join(name), bytes).unwrap();
    }
    let report = scan(root.path());
    assert_eq!(places(&report), [("cut", "gzip"), ("members", "gzip"), ("nested", "zstd, gzip")]);
    let unread: Vec<_> =
        report.unread.iter().map(|unread| unread.path.file_name().unwrap()).collect();
    assert_eq!(unread, ["damaged", "deep"]);
}

#[test]
fn a_bomb_stops_at_the_allowance() {
    let (bomb, scanner) =
        (zstd::encode_all(std::io::repeat(0).take(64 << 20), 1).unwrap(), scanner());
    let content = Content::new(&scanner, 1 << 20);
    content.search(&mut &bomb[..], &[]);
    assert_eq!(
        content.finish().0.unread.unwrap(),
        "zstd: it expands past the limit on decompressed bytes"
    );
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
fn git_objects_are_found_loose_and_as_deltas_in_a_pack() {
    let root = tempfile::tempdir().unwrap();
    let repository = git2::Repository::init_bare(root.path().join("shadow")).unwrap();
    // The larger blob becomes the base. It holds half of the secret, so neither it nor the delta holds the whole.
    let base = String::from_utf8(document()).unwrap().replace(SECRET, &SECRET[..30])
        + &"more\n".repeat(20);
    let ids = [base.as_bytes(), &document(), &gzip(&document())]
        .map(|blob| repository.blob(blob).unwrap());
    let mut expected = [format!("git object {}", ids[1]), format!("git object {}, gzip", ids[2])];
    expected.sort();
    let found = |report: TreeReport| {
        assert_eq!(report.unread, []);
        let mut layers: Vec<_> = report.hits.into_iter().filter_map(|found| found.inside).collect();
        layers.sort();
        layers
    };
    assert_eq!(found(scan(root.path())), expected);

    let (mut builder, mut pack) = (repository.packbuilder().unwrap(), git2::Buf::new());
    ids.iter().for_each(|id| builder.insert_object(*id, None).unwrap());
    builder.write_buf(&mut pack).unwrap();
    assert!(pack.len() < gzip(&document()).len() * 5 / 2, "the pack holds no delta");
    let packed = tempfile::tempdir().unwrap();
    fs::write(packed.path().join("tmp_pack_1"), &*pack).unwrap();
    assert_eq!(found(scan(packed.path())), expected);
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
