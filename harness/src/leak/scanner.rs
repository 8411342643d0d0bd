//! The search itself, over bytes in memory or a stream of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::needle::{Encoding, Needle};
use super::sieve::{Sieve, unbroken};

/// How much of a stream is searched at a time.
pub(super) const BLOCK: usize = 64 << 10;
const FIRST_READ: usize = 4 << 10;
/// Line breaks may stretch a form to this many times its length: one character a line, with CRLF escaped twice.
const STRETCH: usize = 8;

/// How often one needle was found in one encoding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hit {
    pub needle: String,
    pub encoding: Encoding,
    pub count: u64,
}

/// Searches for a fixed set of needles. Clones share their tables.
#[derive(Clone, Debug)]
pub struct Scanner(Arc<Tables>);

#[derive(Debug)]
struct Tables {
    needles: Vec<Needle>,
    fingerprint: u64,
    /// The most bytes that one occurrence can span.
    span: usize,
    sieve: Sieve,
}

struct Occurrence {
    needle: usize,
    encoding: Encoding,
    range: Range<usize>,
}

/// Where `form` begins, overlaps included. Few blocks pass the sieve, so an automaton for all
/// forms would cost more to build than it saves.
fn starts_of<'a>(form: &'a [u8], bytes: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let finder = Finder::new(form);
    let first = finder.find(bytes);
    std::iter::successors(first, move |last| Some(last + 1 + finder.find(&bytes[last + 1..])?))
}

impl Scanner {
    pub fn new(needles: &[Needle]) -> Self {
        let forms = || needles.iter().flat_map(Needle::forms);
        let mut hasher = DefaultHasher::new();
        needles.hash(&mut hasher);
        Self(Arc::new(Tables {
            needles: needles.to_vec(),
            fingerprint: hasher.finish(),
            span: forms().map(<[u8]>::len).max().unwrap_or(0) * STRETCH,
            sieve: Sieve::new(forms()),
        }))
    }

    /// The hits, in the order of the needles.
    pub fn scan(&self, bytes: &[u8]) -> Vec<Hit> {
        if !self.0.sieve.may_hold(bytes) {
            return Vec::new();
        }
        let mut stream = self.stream();
        stream.feed(bytes);
        stream.finish()
    }

    /// As [`scan`](Self::scan), in bounded memory.
    pub fn scan_from(&self, source: &mut dyn Read) -> io::Result<Vec<Hit>> {
        let mut stream = self.stream();
        stream.feed_from(source).map(|()| stream.finish())
    }

    pub fn stream(&self) -> StreamScan {
        StreamScan {
            scanner: self.clone(),
            window: Vec::new(),
            filled: 0,
            searched: 0,
            counts: BTreeMap::new(),
        }
    }

    /// Puts `<name>` in the place of each needle. A needle inside a longer one gives way to it.
    pub fn redact(&self, text: &str) -> String {
        let (bytes, mut redacted, mut done) = (text.as_bytes(), Vec::new(), 0);
        for Occurrence { needle, range, .. } in self.find(bytes) {
            if range.end > done {
                redacted.extend_from_slice(&bytes[done..range.start.max(done)]);
                redacted.extend(format!("<{}>", self.0.needles[needle].name).bytes());
                done = range.end;
            }
        }
        redacted.extend_from_slice(&bytes[done..]);
        String::from_utf8_lossy(&redacted).into()
    }

    /// The same for scanners with the same needles.
    pub(super) fn fingerprint(&self) -> u64 {
        self.0.fingerprint
    }

    /// Every occurrence, from left to right, and the longer first.
    fn find(&self, bytes: &[u8]) -> Vec<Occurrence> {
        let Tables { needles, sieve, .. } = &*self.0;
        if !sieve.may_hold(bytes) {
            return Vec::new();
        }
        let (positions, joined): (Vec<usize>, Vec<u8>) = unbroken(bytes).unzip();
        let mut found = Vec::new();
        for (needle, Needle { forms, .. }) in needles.iter().enumerate() {
            for (encoding, form) in forms {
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
        let mut ends = vec![0; needles.len()];
        found.retain(|found| {
            let is_new = found.range.end > ends[found.needle];
            ends[found.needle] = ends[found.needle].max(found.range.end);
            is_new
        });
        found
    }
}

/// A search over bytes that arrive in pieces. Its memory is bounded, and where the pieces are cut makes no difference.
#[derive(Clone, Debug)]
pub struct StreamScan {
    scanner: Scanner,
    window: Vec<u8>,
    filled: usize,
    /// This much of the window was searched before, and is kept for occurrences that begin there.
    searched: usize,
    counts: BTreeMap<(usize, Encoding), u64>,
}

impl StreamScan {
    pub fn feed(&mut self, mut bytes: &[u8]) {
        self.feed_from(&mut bytes).expect("reading a slice cannot fail");
    }

    /// Feeds all of `source`, which writes straight into the window.
    pub(super) fn feed_from(&mut self, source: &mut dyn Read) -> io::Result<()> {
        loop {
            // Growing by steps spares a small file the cost of clearing a whole block.
            if self.filled == self.window.len() {
                self.window.resize((self.filled * 4).clamp(FIRST_READ, self.searched + BLOCK), 0);
            }
            let end = self.window.len().min(self.searched + BLOCK);
            match source.read(&mut self.window[self.filled..end])? {
                0 => return Ok(()),
                length => self.filled += length,
            }
            if self.filled == self.searched + BLOCK {
                self.search();
            }
        }
    }

    pub fn finish(mut self) -> Vec<Hit> {
        self.search();
        let needles = &self.scanner.0.needles;
        let hit = |((needle, encoding), count): ((usize, _), _)| Hit {
            needle: needles[needle].name.clone(),
            encoding,
            count,
        };
        self.counts.into_iter().map(hit).collect()
    }

    fn search(&mut self) {
        for found in self
            .scanner
            .find(&self.window[..self.filled])
            .into_iter()
            .filter(|found| found.range.end > self.searched)
        {
            *self.counts.entry((found.needle, found.encoding)).or_default() += 1;
        }
        self.searched = self.filled.min(self.scanner.0.span);
        self.window.copy_within(self.filled - self.searched..self.filled, 0);
        self.filled = self.searched;
    }
}
