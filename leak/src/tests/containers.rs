use std::io::{Cursor, Write};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use flate2::Compression;
use lzma_rust2::{LzipOptions, LzipWriter, LzmaOptions, LzmaWriter, XzOptions, XzWriter};
use proptest::prelude::*;
use proptest::sample::select;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::super::content::Content;
use super::super::search::BLOCK;
use super::super::span::Span;
use super::super::walk::DEPTH_LIMIT;
use super::*;

type Packer = fn(&[u8]) -> Vec<u8>;

/// A few lines with the secret, as Node's `brotliCompressSync` packs them.
const BROTLI: &str = "G+AAgGR0W6ekhwIz2cguScyccsCetLUoCPAEB/ID+t3G+A63S1xFIxyvrcC5wDaqJjsejRSwAXbii2F1UmPwrbAPMFl73G/jU/QwWm6gxRuU7BG3hLKq9CVmWOVQSwdlc7kiYbbAuxMBGg==";

fn written<W: Write>(mut writer: W, bytes: &[u8]) -> W {
    writer.write_all(bytes).unwrap();
    writer
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    all_of(flate2::read::ZlibEncoder::new(bytes, Compression::default()))
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    all_of(flate2::read::DeflateEncoder::new(bytes, Compression::default()))
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 3).unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    written(XzWriter::new(Vec::new(), XzOptions::with_preset(0)).unwrap(), bytes).finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    all_of(bzip2::read::BzEncoder::new(bytes, bzip2::Compression::fast()))
}

fn zip_with(method: CompressionMethod, bytes: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(method);
    zip.add_directory("folder", options).unwrap();
    for (name, bytes) in [("empty", &[][..]), ("first", b"nothing"), ("it", bytes)] {
        zip.start_file(name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zip(bytes: &[u8]) -> Vec<u8> {
    zip_with(CompressionMethod::Deflated, bytes)
}

/// With the sizes after each entry, as it is written to a pipe.
fn streamed_zip(bytes: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new_stream(Vec::new());
    zip.start_file("it", SimpleFileOptions::default()).unwrap();
    written(zip, bytes).finish().unwrap().into_inner()
}

fn tar(bytes: &[u8]) -> Vec<u8> {
    let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    for (name, bytes) in [("first", &b"nothing"[..]), ("it", bytes)] {
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, bytes).unwrap();
    }
    tar.into_inner().unwrap()
}

fn in_json(bytes: &[u8]) -> Vec<u8> {
    serde_json::json!({"blob": BASE64_STANDARD.encode(bytes)}).to_string().into()
}

const PACKERS: &[(&str, Packer)] = &[
    ("gzip", gzip),
    ("zlib", zlib),
    ("deflate", deflate),
    ("zstd", zstd),
    ("xz", xz),
    ("bzip2", bzip2),
    ("LZMA", |bytes| {
        let writer = LzmaWriter::new_use_header(Vec::new(), &LzmaOptions::with_preset(0), None);
        written(writer.unwrap(), bytes).finish().unwrap()
    }),
    ("lzip", |bytes| {
        written(LzipWriter::new(Vec::new(), LzipOptions::with_preset(0)), bytes).finish().unwrap()
    }),
    ("LZ4", |bytes| {
        written(lz4_flex::frame::FrameEncoder::new(Vec::new()), bytes).finish().unwrap()
    }),
    ("Snappy", |bytes| all_of(snap::read::FrameEncoder::new(bytes))),
    ("zip entry it", zip),
    ("zip entry it", streamed_zip),
    ("zip entry it", |bytes| zip_with(CompressionMethod::Stored, bytes)),
    ("zip entry it", |bytes| zip_with(CompressionMethod::Bzip2, bytes)),
    ("zip entry it", |bytes| zip_with(CompressionMethod::Zstd, bytes)),
    ("tar member it", tar),
];

#[test]
fn each_container_is_opened_also_in_base64() {
    for (name, pack) in PACKERS {
        assert_found(&pack(&document()), name);
        assert_clean(&pack(&harmless()));
        assert_found(&in_json(&pack(&document())), &format!("base64, {name}"));
    }
    assert_found(&BASE64_STANDARD.decode(BROTLI).unwrap(), "Brotli");
    assert_found(format!("{{\"blob\":\"{BROTLI}\"}}").as_bytes(), "base64, Brotli");
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn containers_are_opened_one_in_the_other(packers in prop::collection::vec(select(PACKERS), 2..5)) {
        let packed = packers.iter().rev().fold(document(), |bytes, (_, pack)| pack(&bytes));
        let names: Vec<_> = packers.iter().map(|(name, _)| *name).collect();
        let (found, unread) = opened(&packed);
        prop_assert!(found.contains(&names.join(", ")) && unread.is_none(), "{found:?} {unread:?}");
    }

    #[test]
    fn a_torn_container_is_no_obstacle((_, pack) in select(PACKERS), share in 0.0..1.0) {
        let packed = pack(&harmless());
        assert_clean(&packed[..(packed.len() as f64 * share) as usize]);
    }

    #[test]
    fn damage_brings_no_panic((_, pack) in select(PACKERS), seed: u64) {
        let mut packed = pack(&gzip(&harmless()));
        for &[low, high, byte] in noise(seed, 9).as_chunks().0 {
            let at = usize::from(u16::from_le_bytes([low, high])) % packed.len();
            packed[at] = byte;
        }
        prop_assert!(opened(&packed).0.is_empty());
    }
}

#[test]
fn containers_are_opened_in_any_text_and_redacted_there() {
    let (packed, scanner) = (gzip(&document()), scanner());
    let encoded = BASE64_STANDARD.encode(&packed);
    let lines: Vec<_> =
        encoded.as_bytes().chunks(76).map(|it| str::from_utf8(it).unwrap()).collect();
    for (text, armor) in [
        (format!("data:application/gzip;base64,{encoded}"), "base64"),
        (format!("STATE={}", BASE64_URL_SAFE_NO_PAD.encode(&packed)), "base64"),
        (lines.join("\r\n"), "base64"),
        (format!("\"one\\n{}\"", lines.join("\\n").replace('/', "\\/")), "base64"),
        (BASE64_STANDARD.encode(in_json(&packed)), "base64, base64"),
        (format!("X'{}'", hex::encode_upper(&packed)), "hex"),
        (serde_json::json!({"data": packed}).to_string(), "byte values"),
        (format!("{:#}", serde_json::json!({"a": {"data": packed}})), "byte values"),
    ] {
        for padding in 0..42 {
            assert_found((".".repeat(padding) + &text).as_bytes(), &format!("{armor}, gzip"));
        }
        let redacted = scanner.redact(&text);
        assert!(redacted.contains("<key>") && redacted.len() < 60, "{redacted}");
    }
}

#[test]
fn a_container_is_found_behind_other_bytes() {
    let packers: [(_, Packer); _] = [
        ("gzip", gzip),
        ("zlib", zlib),
        ("zstd", zstd),
        ("xz", xz),
        ("bzip2", bzip2),
        ("zip entry it", zip),
    ];
    for (name, pack) in packers {
        for prefix in [b"#!/bin/sh\nexit\n".to_vec(), noise(1, BLOCK - 2), gzip(b"first")] {
            assert_found(&[prefix, pack(&document()), b"trailer".to_vec()].concat(), name);
        }
    }
}

#[test]
fn streams_in_a_row_are_one_text() {
    let document = document();
    let middle = memchr::memmem::find(&document, SECRET.as_bytes()).unwrap() + 20;
    for (name, pack) in &PACKERS[..6] {
        if *name != "deflate" {
            assert_found(&[pack(&document[..middle]), pack(&document[middle..])].concat(), name);
        }
    }
}

#[test]
fn a_torn_stream_is_read_as_far_as_it_goes_and_so_is_what_follows() {
    let torn = |pack: Packer, bytes: &[u8]| {
        let packed = pack(&[bytes, hex::encode(noise(1, 3000)).as_bytes()].concat());
        packed[..packed.len() - 700].to_vec()
    };
    for (name, pack) in [("gzip", gzip as Packer), ("xz", xz), ("zip entry it", zip)] {
        assert_found(&torn(pack, &document()), name);
        assert_found(&[torn(pack, &document()), vec![0; 5000]].concat(), name);
    }
    assert_found(&[torn(gzip, &document()), gzip(&harmless())].concat(), "gzip");
    for (name, pack) in [("gzip", gzip as Packer), ("zstd", zstd), ("xz", xz), ("bzip2", bzip2)] {
        let (before, later) = (torn(pack, &harmless()), pack(&noise(2, 2000)));
        assert_clean(&[&before[..], &later].concat());
        assert_found(&[&before[..], &later, &pack(&document())].concat(), name);
    }
}

#[test]
fn what_merely_starts_like_a_container_is_plain_bytes() {
    let starts: [&[u8]; _] = [
        b"\x1f\x8b\x08",
        b"x\x9c",
        b"x^",
        b"\x28\xb5\x2f\xfd",
        b"\xfd7zXZ\0",
        b"BZh9",
        b"PK\x03\x04",
        b"PACK",
        b"SQLite format 3\0",
        b"# v2 git bundle\n",
        b"LZIP",
        b"\x04\x22\x4d\x18",
        b"Rar!",
    ];
    for start in starts {
        assert_clean(start);
        assert_clean(&[start, &harmless()].concat());
        assert_clean(&[start, &noise(3, 5000)].concat());
        assert_found(&[start, &document()].concat(), "");
    }
}

#[test]
fn what_cannot_be_opened_is_named() {
    let with = |at: usize, byte: u8| {
        let mut zip = streamed_zip(&document());
        zip[at] = byte;
        zip
    };
    assert_unread(&with(6, 1), "zip entry it: it is encrypted");
    assert_unread(&[b"prefix".to_vec(), with(6, 1)].concat(), "it is encrypted");
    assert_unread(&with(8, 98), "its compression method 98 cannot be opened");
    assert_unread(&with(32, 0xff), "zip entry it: corrupt");
    assert_unread(&[&gzip(b"")[..10], &[0xff; 50]].concat(), "gzip: corrupt");
    let seven = [b"7z\xbc\xaf\x27\x1c".to_vec(), noise(1, 100)].concat();
    assert_unread(&seven, "the format 7z cannot be opened");
    assert_unread(&gzip(&tar(&seven)), "gzip, tar member it: the format 7z");
    assert_unread(&in_json(&seven), "base64: the format 7z");
}

#[test]
fn each_limit_ends_in_a_reason() {
    let nested = |depth| (0..depth).fold(document(), |bytes, _| gzip(&bytes));
    assert_found(&nested(DEPTH_LIMIT), &["gzip"; DEPTH_LIMIT].join(", "));
    assert_unread(&nested(DEPTH_LIMIT + 1), "more than 8 containers");

    let zeros = |mib: u64| std::io::repeat(0).take(mib << 20);
    let content = Content::new(&scanner().0, 1 << 20);
    content.search(Span::of(&zstd::encode_all(zeros(64), 1).unwrap()), &[]);
    let reason = "zstd: it expands past the limit on decompressed bytes";
    assert_eq!(content.finish().0.unread.unwrap(), reason);

    let greedy = |mib| {
        let mut encoder = zstd::stream::read::Encoder::new(zeros(mib), 1).unwrap();
        encoder.window_log(27).unwrap();
        all_of(encoder)
    };
    assert_clean(&greedy(1));
    assert_unread(&greedy(17), "zstd: it needs a dictionary of more than 16 MiB");
}

#[test]
fn a_stream_longer_than_the_window_is_searched_to_its_end() {
    let (filler, scanner) = (vec![0; 5 << 20], scanner());
    let mut stream = scanner.stream();
    for part in [&document(), &filler, &in_json(&gzip(&document())), &filler, &document()] {
        stream.feed(part);
    }
    let hits = [hit("key", Encoding::Packed, 1), hit("key", Encoding::Raw, 2)];
    assert_eq!(stream.finish().flattened(), (hits.into(), None));

    let large = all_of(flate2::read::GzEncoder::new(&[0; 9 << 20][..], Compression::none()));
    assert_unread(&zstd(&large), "zstd, gzip: it is too large");
}
