use std::fs;

use git2::{Buf, Oid, Repository};

use super::*;

/// The larger blob becomes the base. It holds part of the secret, so neither it nor the delta holds enough.
fn blobs(repository: &Repository) -> [Oid; 3] {
    let base = String::from_utf8(document()).unwrap().replace(SECRET, &SECRET[..22])
        + &"more\n".repeat(20);
    [base.as_bytes(), &document(), &gzip(&document())].map(|blob| repository.blob(blob).unwrap())
}

#[test]
fn objects_are_found_loose() {
    let root = tempfile::tempdir().unwrap();
    blobs(&Repository::init_bare(root.path()).unwrap());
    let report = TreeScan::default().scan(&scanner(), root.path());
    let mut layers: Vec<_> = report.hits.into_iter().filter_map(|found| found.inside).collect();
    layers.sort();
    assert_eq!(
        (layers, report.unread),
        (vec!["git object".into(), "git object, gzip".into()], vec![])
    );
}

#[test]
fn objects_are_found_as_deltas_in_a_pack_or_a_bundle() {
    let root = tempfile::tempdir().unwrap();
    let repository = Repository::init_bare(root.path()).unwrap();
    let ids = blobs(&repository);
    let (mut builder, mut pack) = (repository.packbuilder().unwrap(), Buf::new());
    ids.iter().for_each(|id| builder.insert_object(*id, None).unwrap());
    builder.write_buf(&mut pack).unwrap();
    assert!(pack.len() < gzip(&document()).len() * 5 / 2, "the pack holds no delta");

    let bundle = [format!("# v2 git bundle\n{} HEAD\n\n", ids[0]).as_bytes(), &pack].concat();
    let unfinished = pack[..pack.len() - 22].to_vec();
    for (bytes, outer) in [(pack.to_vec(), ""), (gzip(&bundle), "gzip, "), (bundle, "")] {
        let path = root.path().join("pack");
        fs::write(&path, bytes).unwrap();
        let found = scanner().scan_file(&fs::File::open(path).unwrap()).unwrap();
        let mut layers: Vec<_> = found.hits.into_iter().filter_map(|(inside, _)| inside).collect();
        let mut expected = [
            format!("{outer}git object {}", ids[1]),
            format!("{outer}git object {}, gzip", ids[2]),
        ];
        layers.sort();
        expected.sort();
        assert_eq!((layers, found.unread), (expected.into(), None));
    }
    assert!(matches!(opened(&unfinished), (found, None) if !found.is_empty()));
}

#[test]
fn a_thin_pack_is_searched_for_what_its_deltas_add() {
    let thin = |added: &str| {
        let delta = [&[0, added.len() as u8, added.len() as u8], added.as_bytes()].concat();
        let packed = all_of(flate2::read::ZlibEncoder::new(&delta[..], Default::default()));
        let header = [0xf0 | delta.len() as u8 & 15, delta.len() as u8 >> 4];
        [&b"PACK\0\0\0\x02\0\0\0\x01"[..], &header, &[7; 20], &packed, &[9; 20]].concat()
    };
    assert_found(&thin(SECRET), "git object at offset 12");
    assert_clean(&thin("nothing of note"));
}
