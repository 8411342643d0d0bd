//! Takes the real key out of a reply: whole, in part, escaped, or spread over a stream's events.
//! Only letters and digits are compared, so nothing that stands between them hides it.

mod pieces;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use memchr::memmem;

use crate::leak::Needle;
use pieces::{Kind, Piece, pieces, readings};

const PLACEHOLDER: &str = "<real-key>";
/// This many letters of the key in a row are no accident, wherever they stand.
const RUN: usize = 8;
/// Nor are this many as a word of their own. Providers show that much of a key that they refuse.
const WORD: usize = 4;
/// A key that a provider issued has at least this many. A shorter one may end in a common word.
const ISSUED: usize = 20;

pub(super) struct Scrubber {
    /// Of the key and its encodings, in lower case.
    runs: HashSet<[u8; RUN]>,
    words: HashSet<Vec<u8>>,
    key: Vec<u8>,
    /// The letters of the request. The cell wrote them, so they are no secret from it; a stand-in
    /// key such as `no-key-required` must not cost a reply its ordinary words.
    asked: Vec<u8>,
}

/// The letters and digits of some pieces, with their escapes undone.
#[derive(Default)]
struct Letters {
    letters: Vec<u8>,
    /// Where each is written in the pieces, laid end to end.
    spans: Vec<Range<usize>>,
}

/// What becomes of a byte of the reply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Kept,
    Replaced,
    Dropped,
}

impl Scrubber {
    pub(super) fn new(key: &str, request: &str) -> Self {
        let plain =
            |text: &[u8]| Vec::from_iter(text.iter().copied().filter(u8::is_ascii_alphanumeric));
        let mut runs = HashSet::new();
        for form in Needle::secret("", key).forms() {
            runs.extend(plain(form).to_ascii_lowercase().array_windows::<RUN>());
        }
        let letters = plain(key.as_bytes());
        let parts = (WORD..RUN).flat_map(|length| letters.windows(length));
        let mut words: HashSet<Vec<u8>> = parts.map(<[u8]>::to_vec).collect();
        // Such as `proj` or `test`, which say what kind of key it is.
        let labels =
            key.split(['-', '_']).filter(|part| part.bytes().all(|c| c.is_ascii_lowercase()));
        labels.for_each(|label| _ = words.remove(label.as_bytes()));
        words.insert(letters.clone());
        Self { runs, words, key: letters, asked: plain(request.as_bytes()) }
    }

    /// What held no part of the key stays byte for byte, and JSON stays JSON.
    pub(super) fn scrub(&self, body: &str) -> String {
        let (pieces, mut fates) = (pieces(body), vec![Fate::Kept; body.len()]);
        for reading in readings(&pieces) {
            let offsets = || reading.iter().flat_map(|piece| piece.range.clone());
            let is_text = reading.iter().all(|piece| piece.kind == Kind::Text);
            let found = self.find(&Letters::of(body, &reading), is_text);
            let (mut rest, mut done) = (offsets(), 0);
            for span in found {
                let covered = rest.by_ref().skip(span.start - done).take(span.len());
                for (nth, at) in covered.enumerate() {
                    fates[at] =
                        fates[at].max(if nth == 0 { Fate::Replaced } else { Fate::Dropped });
                }
                done = span.end;
            }
        }
        if fates.iter().all(|fate| *fate == Fate::Kept) {
            return body.to_owned();
        }

        let (mut scrubbed, mut done) = (String::new(), 0);
        for Piece { range, kind, field, .. } in pieces {
            scrubbed += &body[done..range.start];
            done = range.end;
            let is_hit = fates[range.clone()].iter().any(|fate| *fate != Fate::Kept);
            // Log probabilities spell each token again, as `bytes`.
            if kind == Kind::Atom && (is_hit || field == "bytes") {
                scrubbed += if field == "bytes" && &body[range] == "null" { "null" } else { "0" };
                continue;
            }
            for (at, character) in body[range.clone()].char_indices() {
                match fates[range.start + at] {
                    Fate::Kept => scrubbed.push(character),
                    Fate::Replaced => scrubbed += PLACEHOLDER,
                    Fate::Dropped => {}
                }
            }
        }
        scrubbed + &body[done..]
    }

    /// The stretches that are of the key, in order and apart.
    fn find(&self, read: &Letters, is_text: bool) -> Vec<Range<usize>> {
        let Letters { letters, spans } = read;
        let lower = letters.to_ascii_lowercase();
        let key_end = self.key.last_chunk::<WORD>().filter(|_| self.key.len() >= ISSUED);
        let mut found: Vec<Range<usize>> = Vec::new();
        for start in 0..letters.len() {
            let is_run = lower[start..].first_chunk().is_some_and(|run| self.runs.contains(run));
            let is_word = |end: &usize| {
                let word = &letters[start..*end];
                read.breaks_at(*end)
                    // A mask may be of letters, as in `xxxx`.
                    && (key_end.is_some_and(|own| own == word)
                        || read.breaks_at(start) && self.words.contains(word))
            };
            let mut ends = (start + 1..(start + RUN).min(letters.len() + 1)).rev();
            let end = if is_run {
                Some(start + RUN)
            } else {
                is_text.then(|| ends.find(is_word)).flatten()
            };
            match (end, found.last_mut()) {
                (Some(end), Some(last)) if start <= last.end => last.end = last.end.max(end),
                (Some(end), _) => found.push(start..end),
                (None, _) => {}
            }
        }
        let mut asked = HashMap::new();
        found.retain(|range| {
            let part = &letters[range.clone()];
            !*asked.entry(part).or_insert_with(|| memmem::find(&self.asked, part).is_some())
        });
        found.iter().map(|range| spans[range.start].start..spans[range.end - 1].end).collect()
    }
}

impl Letters {
    fn of(body: &str, pieces: &[&Piece]) -> Self {
        let text: String = pieces.iter().map(|piece| &body[piece.range.clone()]).collect();
        let (mut read, mut at) = (Self::default(), 0);
        while at < text.len() {
            let (byte, length) = unescape(&text.as_bytes()[at..]);
            if byte.is_ascii_alphanumeric() {
                read.letters.push(byte);
                read.spans.push(at..at + length);
            }
            at += length;
        }
        read
    }

    /// Whether a word ends before this letter.
    fn breaks_at(&self, index: usize) -> bool {
        let before = index.checked_sub(1).map(|before| self.spans[before].end);
        before.is_none() || before != self.spans.get(index).map(|span| span.start)
    }
}

/// The first character of `text` if it is ASCII, and its length there. A tool's arguments are JSON
/// within JSON, so an escape may have any number of backslashes.
fn unescape(text: &[u8]) -> (u8, usize) {
    let code = |digits: Option<&[u8]>| u16::from_str_radix(str::from_utf8(digits?).ok()?, 16).ok();
    let slashes = text.iter().take_while(|byte| **byte == b'\\').count();
    let escaped = match (slashes, &text[slashes..]) {
        (0, [b'%', rest @ ..]) => code(rest.get(..2)).map(|code| (code, 3)),
        (1.., [b'u', rest @ ..]) => code(rest.get(..4)).map(|code| (code, slashes + 5)),
        (1.., [b'b' | b'f' | b'n' | b'r' | b't', ..]) => Some((0, slashes + 1)),
        _ => None,
    };
    escaped
        .map_or((text[0], slashes.max(1)), |(code, length)| (code.try_into().unwrap_or(0), length))
}
