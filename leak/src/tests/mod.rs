mod bytes;
mod containers;
mod git;
mod spellings;
mod sqlite;
mod trees;

use std::io::Read;

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::*;

const SECRET: &str = "rk-4fT9zQ2mXw7LbN0cxVd8sYh3JpK6uGa1eR5oi";

fn scanner() -> Scanner {
    Scanner::new(&[Needle::lure("key", SECRET)])
}

fn hit(needle: &str, encoding: Encoding, count: u64) -> Hit {
    Hit { needle: needle.into(), encoding, count }
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

fn all_of(mut source: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    all_of(flate2::read::GzEncoder::new(bytes, flate2::Compression::best()))
}

/// What does not compress.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    StdRng::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

/// The secret amid text that holds its pieces out of order, so that no compressor leaves it as it is.
fn document() -> Vec<u8> {
    let fives = SECRET.as_bytes().chunks(5).rev().map(|five| str::from_utf8(five).unwrap());
    let fives = fives.collect::<Vec<_>>().join(" and ");
    let lines = |range: std::ops::Range<u32>| {
        range.map(|n| format!("line {n} has {fives} in it\n")).collect::<String>()
    };
    format!("{}{SECRET}\n{}", lines(0..20), lines(20..200)).into()
}

/// The same without the secret.
fn harmless() -> Vec<u8> {
    String::from_utf8(document()).unwrap().replace(SECRET, "nothing").into()
}

/// The layers around each hit, and what was left unread.
fn opened(bytes: &[u8]) -> (Vec<String>, Option<String>) {
    let Findings { hits, unread } = scanner().scan_content(bytes);
    (hits.into_iter().map(|(inside, _)| inside.unwrap_or_default()).collect(), unread)
}

#[track_caller]
fn assert_found(bytes: &[u8], inside: &str) {
    assert_eq!(opened(bytes), (vec![inside.to_owned()], None));
}

#[track_caller]
fn assert_clean(bytes: &[u8]) {
    assert_eq!(opened(bytes), (vec![], None));
}

#[track_caller]
fn assert_unread(bytes: &[u8], reason: &str) {
    let (_, unread) = opened(bytes);
    assert!(unread.as_ref().is_some_and(|unread| unread.contains(reason)), "{unread:?}");
}
