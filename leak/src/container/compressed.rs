//! Compressed streams: whole, one after the other, torn or damaged.

use std::io::{self, ErrorKind, Read};
use std::mem;

use super::codec::{Codec, USUAL_DICTIONARY};
use super::{HEAD, ends_early};
use crate::content::{Content, Layers, refusal};
use crate::span::{Reader, Span};
use crate::walk::Window;

/// How far a decoder may read past a tear before it notices.
const TEAR_REACH: u64 = 1 << 20;
/// So many zeros at the end are room that was reserved and not yet written.
const RESERVED: usize = 64;

/// One pass over streams that follow each other.
struct Expansion<'a> {
    input: Reader<'a>,
    window: Window,
    /// Where the latest stream began.
    start: u64,
    outcome: io::Result<()>,
}

/// Searches the streams that `span` begins with as one text, and says where to look for further ones.
pub fn open(content: &Content, span: Span, codec: Codec, label: &str, outer: Layers) -> u64 {
    // The type and size of a git object come first, and would hide what a blob begins with.
    let header = if codec == Codec::Zlib { object_header(span) } else { None };
    let layers = &[outer, &[header.map_or(label, |_| "git object")]].concat();
    let expand = |span| Expansion::of(content, span, codec, header.unwrap_or(0), layers);
    let mut expansion = expand(span);
    if expansion.outcome.is_err() && expansion.input.ran_out {
        content.note(layers, ends_early(span));
    }
    if expansion.is_damaged()
        && let Some(tear) = expansion.tear(span, codec)
    {
        // Again, without the noise that came out after the tear, and with what the decoder dropped before it.
        drop(expansion);
        expansion = expand(span.first(tear));
    }
    // Too much begins like zlib to take its two bytes at their word.
    let is_told = expansion.is_refused()
        || expansion.is_damaged() && (codec != Codec::Zlib || header.is_some());
    let Expansion { window, start, outcome, .. } = expansion;
    if outcome.is_ok() {
        window.finish(content, layers);
        return start;
    }
    content.overlooking_damage(|| window.finish(content, layers));
    if is_told {
        content.note(layers, outcome);
    }
    start + 1
}

/// Searches what `span` expands to, unless it turns out to be no such stream.
pub fn attempt(content: &Content, span: Span, codec: Codec, outer: Layers) {
    let layers = &[outer, &[codec.name()]].concat();
    content.overlooking_damage(|| {
        let expansion = Expansion::of(content, span, codec, 0, layers);
        if !expansion.is_damaged() {
            expansion.window.finish(content, layers);
            content.note(layers, expansion.outcome);
        }
    });
}

impl<'a> Expansion<'a> {
    /// The first `skipped` bytes that come out are left unsearched.
    fn of(content: &Content, span: Span<'a>, codec: Codec, skipped: u64, layers: Layers) -> Self {
        let (input, window) = (span.reader(), Window::default());
        let mut this = Self { input, window, start: 0, outcome: Ok(()) };
        this.outcome = this.run(content, span, codec, skipped, layers);
        this
    }

    fn run(
        &mut self,
        content: &Content,
        span: Span,
        codec: Codec,
        mut skipped: u64,
        layers: Layers,
    ) -> io::Result<()> {
        let mut buffer = Vec::new();
        loop {
            let head = span.read(self.start, HEAD, &mut buffer)?;
            if self.start > 0 && Codec::of(head) != Some(codec) {
                return Ok(());
            }
            let room = if codec.is_greedy(head) { USUAL_DICTIONARY + 1 } else { u64::MAX };
            let mut output = codec.decoder(&mut self.input)?.take(room);
            io::copy(&mut output.by_ref().take(mem::take(&mut skipped)), &mut io::sink())?;
            let (fed, left) = (self.window.feed(content, &mut output, layers), output.limit());
            drop(output);
            // The same bytes may be read again from each mark in them, and that has to end too.
            content.charge(self.input.at - self.start).and(fed)?;
            if left == 0 {
                let limit = USUAL_DICTIONARY >> 20;
                return Err(refusal(format!("it needs a dictionary of more than {limit} MiB")));
            }
            if codec.reads_ahead() || self.input.at == self.start {
                return Ok(());
            }
            self.start = self.input.at;
        }
    }

    fn is_refused(&self) -> bool {
        self.outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported)
    }

    fn is_damaged(&self) -> bool {
        self.outcome.is_err() && !self.is_refused() && !self.input.ran_out
    }

    /// Where the writer stopped, if what broke the decoder is a later writer's stream, or reserved room.
    fn tear(&self, span: Span, codec: Codec) -> Option<u64> {
        let mut buffer = Vec::new();
        let first = *span.read(self.start, 1, &mut buffer).ok()?.first()?;
        let from = self.input.at.saturating_sub(TEAR_REACH).max(self.start + 1);
        let length = self.input.at.saturating_sub(from) as usize + HEAD;
        let bytes = span.read(from, length, &mut buffer).ok()?;
        let later =
            memchr::memchr_iter(first, bytes).find(|at| Codec::of(&bytes[*at..]) == Some(codec));
        let zeros = bytes.iter().rev().take_while(|byte| **byte == 0).count();
        let reserved = (zeros >= RESERVED).then(|| bytes.len() - zeros);
        later.or(reserved).map(|at| from + at as u64)
    }
}

/// The length of the header, if `span` begins with a loose git object.
fn object_header(span: Span) -> Option<u64> {
    let (mut input, mut head) = (span.reader(), Vec::new());
    // What came before an error is all that matters.
    let _ = Codec::Zlib.decoder(&mut input).ok()?.take(32).read_to_end(&mut head);
    let header = str::from_utf8(&head[..memchr::memchr(0, &head)?]).ok()?;
    let (kind, size) = header.split_once(' ')?;
    let is_header =
        matches!(kind, "blob" | "tree" | "commit" | "tag") && size.parse::<u64>().is_ok();
    is_header.then_some(header.len() as u64 + 1)
}
