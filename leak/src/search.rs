//! The search of bytes as they are, a block at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::fragments::{self, Fragment, Fragments};
use super::needle::{Encoding, Needle};
use super::sieve::{Sieve, unbroken};
use super::survey::Surveyed;

/// How much is searched at a time.
pub const BLOCK: usize = 128 << 10;
/// Line breaks may stretch a form to this many times its length: one character a line, with CRLF escaped twice.
const STRETCH: usize = 8;

/// How often one needle was found in one encoding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hit {
    pub needle: String,
    pub encoding: Encoding,
    pub count: u64,
}

#[derive(Debug)]
pub struct Tables {
    pub needles: Vec<Needle>,
    /// The same for the same needles.
    pub fingerprint: u64,
    /// How much of one block has to be searched again with the next.
    pub overlap: usize,
    /// For the lures, and for the other needles.
    fragments: Option<Fragments>,
    sieve: Option<Sieve>,
}

pub struct Occurrence {
    pub needle: usize,
    encoding: Encoding,
    pub range: Range<usize>,
}

/// Where `form` begins, overlaps included. Few blocks pass the sieve, so an automaton for all
/// forms would cost more to build than it saves.
fn starts_of<'a>(form: &'a [u8], bytes: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let finder = Finder::new(form);
    let first = finder.find(bytes);
    std::iter::successors(first, move |last| Some(last + 1 + finder.find(&bytes[last + 1..])?))
}

impl Tables {
    pub fn new(needles: &[Needle]) -> Self {
        let mut hasher = DefaultHasher::new();
        needles.hash(&mut hasher);
        let (lures, others): (Vec<_>, Vec<_>) = needles.iter().partition(|it| it.core.is_some());
        let longest = needles.iter().flat_map(Needle::forms).map(<[u8]>::len).max().unwrap_or(0);
        Self {
            needles: needles.to_vec(),
            fingerprint: hasher.finish(),
            overlap: (longest * STRETCH).max(lures.first().map_or(0, |_| fragments::SPREAD)),
            sieve: (!others.is_empty())
                .then(|| Sieve::new(others.into_iter().flat_map(Needle::forms))),
            fragments: (!lures.is_empty()).then(|| Fragments::of(needles)),
        }
    }

    /// What stands whole in `block`, and the fragments of lures. A `thorough` search takes no samples first.
    pub fn find(&self, block: Surveyed, thorough: bool) -> (Vec<Occurrence>, Vec<Fragment>) {
        let fragments = self.fragments.as_ref().and_then(|lures| lures.find(block, thorough));
        let is_suspect =
            fragments.is_some() || self.sieve.iter().any(|it| it.may_hold(block.bytes));
        let whole = if is_suspect { self.find_whole(block.bytes) } else { Vec::new() };
        (whole, fragments.unwrap_or_default())
    }

    /// From left to right, and the longer first.
    fn find_whole(&self, bytes: &[u8]) -> Vec<Occurrence> {
        let (positions, joined): (Vec<usize>, Vec<u8>) = unbroken(bytes).unzip();
        let mut found = Vec::new();
        for (needle, Needle { forms, .. }) in self.needles.iter().enumerate() {
            for (encoding, form) in forms.iter().filter(|(_, form)| form.len() <= bytes.len()) {
                let range = |start: usize| match encoding.wraps() {
                    true => positions[start]..positions[start + form.len() - 1] + 1,
                    false => start..start + form.len(),
                };
                let starts = starts_of(form, if encoding.wraps() { &joined } else { bytes });
                found.extend(starts.map(|start| Occurrence {
                    needle,
                    encoding: *encoding,
                    range: range(start),
                }));
            }
        }
        found.sort_by_key(|found| (found.range.start, Reverse(found.range.end)));
        // One form of a needle can lie inside another, as a path does in its canonical form.
        let mut ends = vec![0; self.needles.len()];
        found.retain(|found| {
            let is_new = found.range.end > ends[found.needle];
            ends[found.needle] = ends[found.needle].max(found.range.end);
            is_new
        });
        found
    }
}

/// What the blocks of one text have held so far.
#[derive(Debug, Default)]
pub struct Tally {
    pub is_thorough: bool,
    counts: BTreeMap<(usize, Encoding), u64>,
    /// For each lure, the letters that fragments have disclosed, in each encoding.
    disclosed: BTreeMap<usize, BTreeMap<Encoding, u64>>,
}

impl Tally {
    /// The first `searched` bytes of `block` ended the one before.
    pub fn add(&mut self, tables: &Tables, block: Surveyed, searched: usize) {
        let (whole, fragments) = tables.find(block, self.is_thorough);
        for found in whole.into_iter().filter(|found| found.range.end > searched) {
            *self.counts.entry((found.needle, found.encoding)).or_default() += 1;
        }
        for Fragment { needle, encoding, disclosed, .. } in fragments {
            *self.disclosed.entry(needle).or_default().entry(encoding).or_default() |= disclosed;
        }
    }

    /// Whether it saw too little of some lure for a hit. The rest may lie in fragments that slip between the samples.
    pub fn is_in_doubt(&self) -> bool {
        self.only_in_part().any(|(.., is_enough)| !is_enough)
    }

    /// In the order of the needles.
    pub fn hits(&self, tables: &Tables) -> Vec<Hit> {
        let in_part = self.only_in_part().filter(|(.., is_enough)| *is_enough);
        let mut counts = self.counts.clone();
        counts.extend(in_part.map(|(needle, encoding, _)| ((needle, encoding), 1)));
        let hit = |((needle, encoding), count): ((usize, _), _)| Hit {
            needle: tables.needles[needle].name.clone(),
            encoding,
            count,
        };
        counts.into_iter().map(hit).collect()
    }

    /// Each lure that never stood whole, the encoding that told most of it, and whether all told is more than a hint.
    fn only_in_part(&self) -> impl Iterator<Item = (usize, Encoding, bool)> {
        self.disclosed.iter().filter_map(|(&needle, by_encoding)| {
            let (&encoding, _) = by_encoding.iter().max_by_key(|(_, mask)| mask.count_ones())?;
            let all = by_encoding.values().fold(0, |all, mask| all | mask);
            let stood_whole = self.counts.keys().any(|(whole, _)| *whole == needle);
            (!stood_whole).then_some((
                needle,
                encoding,
                all.count_ones() >= fragments::MORE_THAN_A_HINT,
            ))
        })
    }
}
