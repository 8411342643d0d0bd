use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::super::search::BLOCK;
use super::*;

type Encoder = fn(&[u8]) -> Vec<u8>;

const ENCODERS: [(Encoding, Encoder); 7] = [
    (Encoding::Raw, <[u8]>::to_vec),
    (Encoding::Base64, |bytes| BASE64_STANDARD.encode(bytes).into()),
    (Encoding::Base64, |bytes| BASE64_URL_SAFE.encode(bytes).into()),
    (Encoding::Hex, |bytes| hex::encode(bytes).into()),
    (Encoding::Hex, |bytes| hex::encode_upper(bytes).into()),
    (Encoding::Utf16, |bytes| bytes.iter().flat_map(|&byte| [byte, 0]).collect()),
    (Encoding::Utf16, |bytes| bytes.iter().flat_map(|&byte| [0, byte]).collect()),
];

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_secret_is_found_once_in_any_encoding_and_chunking(
        secret in "[nr~?A-Z][A-Za-z0-9~?-]{30,50}",
        (before, after) in (vec(any::<u8>(), 0..40), vec(any::<u8>(), 0..40)),
        (encoding, encode) in select(&ENCODERS[..]),
        (width, line_break) in (1..100_usize, select(&["\n", "\r\n", "\\n", "\\\\r\\\\n"][..])),
        padding in prop_oneof![0..100_usize, BLOCK - 300..BLOCK],
        chunk_sizes in vec(1..200_usize, 1..8),
    ) {
        let scanner = Scanner::new(&[Needle::secret("key", &secret), Needle::secret("other", SECRET)]);
        let written = |secret: &str| {
            let encoded = encode(&[&before, secret.as_bytes(), &after].concat());
            let lines: Vec<_> = encoded.chunks(if encoding.wraps() { width } else { usize::MAX }).collect();
            [vec![b'.'; padding], lines.join(line_break.as_bytes())].concat()
        };
        let bytes = written(&secret);
        let (mut stream, mut rest) = (scanner.stream(), &bytes[..]);
        for size in chunk_sizes.iter().cycle() {
            let Some(chunk) = rest.split_off(..*size) else { break };
            stream.feed(chunk);
        }
        stream.feed(rest);
        prop_assert_eq!(stream.finish().flattened().0, [hit("key", encoding, 1)]);

        prop_assert_eq!(scanner.scan_from(&mut &bytes[..])?, [hit("key", encoding, 1)]);

        let redacted = scanner.redact(&String::from_utf8_lossy(&bytes[padding..]));
        prop_assert!(redacted.contains("<key>") && scanner.scan(redacted.as_bytes()).is_empty());

        let near_miss = format!("{}!{}", &secret[..15], &secret[16..]);
        prop_assert_eq!(scanner.scan(&written(&near_miss)), []);
    }
}

#[test]
fn occurrences_are_counted_across_blocks() {
    assert_eq!(
        scanner().scan(format!("\\{SECRET}").repeat(5000).as_bytes()),
        [hit("key", Encoding::Raw, 5000)]
    );
    for padding in 0..80 {
        let text = format!("{}\\{SECRET}", ".".repeat(padding));
        assert_eq!(scanner().scan(text.as_bytes()), [hit("key", Encoding::Raw, 1)]);
    }
}

#[test]
fn a_path_is_found_canonical_and_escaped() {
    let temp = tempfile::tempdir().unwrap();
    let (real, link) =
        (temp.path().canonicalize().unwrap().join("my \"café\""), temp.path().join("link"));
    std::fs::create_dir(&real).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    let scanner = Scanner::new(&[Needle::path("project", &link)]);
    let (real, link) = (real.to_str().unwrap(), link.to_str().unwrap());
    for (text, encoding) in [
        (link.to_owned(), Encoding::Raw),
        (real.to_owned(), Encoding::Raw),
        (link.replace('/', "\\/"), Encoding::JsonEscaped),
        (real.replace('"', "\\\"").replace('é', "\\u00e9"), Encoding::JsonEscaped),
        (link.replace('/', "%2F"), Encoding::PercentEncoded),
        (real.replace(" \"café\"", "%20%22caf%c3%a9%22"), Encoding::PercentEncoded),
    ] {
        assert_eq!(scanner.scan(text.as_bytes()), [hit("project", encoding, 1)], "{text}");
        assert_eq!(scanner.redact(&format!("in {text}/é")), "in <project>/é");
    }
}

#[test]
fn redaction_prefers_the_longer_needle_and_a_scan_counts_both() {
    let scanner = Scanner::new(&[
        Needle::secret("a", "/x"),
        Needle::secret("b", "/x/y"),
        Needle::secret("empty", ""),
    ]);
    assert_eq!(scanner.redact("/x/y/z /x"), "<b>/z <a>");
    assert_eq!(
        scanner.scan(b"/x/y/z /x"),
        [hit("a", Encoding::Raw, 2), hit("b", Encoding::Raw, 1)]
    );
}
