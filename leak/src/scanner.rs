//! The ways in: bytes in memory, a stream of them, and an open file.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use super::container::armor;
use super::content::{Content, EXPANSION_LIMIT, Findings};
use super::needle::Needle;
use super::search::{BLOCK, Hit, Tables, Tally};
use super::span::Span;
use super::survey::Surveyed;
use super::walk::Window;

/// Searches for a fixed set of needles. Clones share their tables.
#[derive(Clone, Debug)]
pub struct Scanner(pub(super) Arc<Tables>);

impl Scanner {
    pub fn new(needles: &[Needle]) -> Self {
        Self(Arc::new(Tables::new(needles)))
    }

    /// The hits in a text, in the order of the needles. No container is opened.
    pub fn scan(&self, bytes: &[u8]) -> Vec<Hit> {
        let (mut tally, mut flags) = (Tally::default(), Vec::new());
        for start in (0..bytes.len()).step_by(BLOCK) {
            let (from, to) = (start.saturating_sub(self.0.overlap), bytes.len().min(start + BLOCK));
            tally.add(&self.0, Surveyed::of(&bytes[from..to], &mut flags), start - from);
        }
        tally.hits(&self.0)
    }

    /// As [`scan`](Self::scan), in bounded memory.
    pub fn scan_from(&self, source: &mut dyn Read) -> io::Result<Vec<Hit>> {
        let (mut tally, mut block, mut flags) = (Tally::default(), Vec::new(), Vec::new());
        loop {
            let searched = block.len();
            if source.take(BLOCK as u64).read_to_end(&mut block)? == 0 {
                return Ok(tally.hits(&self.0));
            }
            tally.add(&self.0, Surveyed::of(&block, &mut flags), searched);
            block.drain(..block.len().saturating_sub(self.0.overlap));
        }
    }

    /// Searches bytes, and the containers in them.
    pub fn scan_content(&self, bytes: &[u8]) -> Findings {
        let content = Content::new(&self.0, EXPANSION_LIMIT);
        content.search(Span::of(bytes), &[]);
        content.finish().0
    }

    /// Searches an open regular file, and the containers in it. It needs no name. The file's offset may move.
    pub fn scan_file(&self, file: &File) -> io::Result<Findings> {
        let content = Content::new(&self.0, EXPANSION_LIMIT);
        content.search_file(file, &file.metadata()?)?;
        Ok(content.finish().0)
    }

    pub fn stream(&self) -> StreamScan {
        StreamScan { content: Content::new(&self.0, EXPANSION_LIMIT), window: Window::default() }
    }

    /// Puts `<name>` in the place of each needle, of each fragment of a lure, and of each encoded container that
    /// holds a needle. A needle inside a longer one gives way to it.
    pub fn redact(&self, text: &str) -> String {
        let (bytes, mut redacted, mut done) = (text.as_bytes(), Vec::new(), 0);
        let mut flags = Vec::new();
        let block = Surveyed::of(bytes, &mut flags);
        let (whole, fragments) = self.0.find(block, false);
        let whole = whole.into_iter().map(|found| (found.range, found.needle));
        let found = whole.chain(fragments.into_iter().map(|found| (found.range, found.needle)));
        let named = found.map(|(range, needle)| (range, self.0.needles[needle].name.clone()));
        let mut places: Vec<_> = named.chain(self.encoded_containers(block)).collect();
        places.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
        let mut last = None;
        for (range, name) in &places {
            if range.end > done {
                if range.start >= done || last != Some(name) {
                    redacted.extend_from_slice(&bytes[done..range.start.max(done)]);
                    redacted.extend(format!("<{name}>").bytes());
                }
                (done, last) = (range.end, Some(name));
            }
        }
        redacted.extend_from_slice(&bytes[done..]);
        String::from_utf8_lossy(&redacted).into()
    }

    fn encoded_containers(&self, block: Surveyed) -> impl Iterator<Item = (Range<usize>, String)> {
        let mut opened_to = 0;
        armor::runs(block).into_iter().filter_map(move |(start, armor)| {
            if start < opened_to {
                return None;
            }
            let content = Content::new(&self.0, EXPANSION_LIMIT);
            opened_to = start + armor.open(&content, Span::of(&block.bytes[start..]), &[]) as usize;
            Some((start..opened_to, content.finish().0.hits.pop()?.1.needle))
        })
    }
}

/// A search over bytes that arrive in pieces, and the containers in them. Its memory is bounded, and where the pieces
/// are cut makes no difference.
pub struct StreamScan {
    content: Content,
    window: Window,
}

impl StreamScan {
    pub fn feed(&mut self, mut bytes: &[u8]) {
        self.window.feed(&self.content, &mut bytes, &[]).expect("reading a slice cannot fail");
    }

    pub fn finish(self) -> Findings {
        self.window.finish(&self.content, &[]);
        self.content.finish().0
    }
}
