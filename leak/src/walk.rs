//! One pass over some bytes, which searches each block and opens the containers that begin in it.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;

use super::container::{self, Format, HEAD};
use super::content::{Content, Layers, refusal};
use super::search::{BLOCK, Tally};
use super::span::Span;
use super::survey::Surveyed;

/// How many containers may lie one in the other.
pub const DEPTH_LIMIT: usize = 8;
/// How much of a stream is held, so that the containers in it can be read. It halves with each further layer.
const WINDOW: usize = 8 << 20;
const SMALLEST_WINDOW: usize = 1 << 20;

impl Content {
    pub fn search_file(&self, file: &File, metadata: &Metadata) -> io::Result<()> {
        search_span(self, Span::of_file(file, metadata), &[])?;
        let version = |of: &Metadata| (of.len(), of.ctime(), of.ctime_nsec());
        // What is written to while it is read can look damaged.
        if self.has_damage() && version(&file.metadata()?) != version(metadata) {
            self.forget_damage();
        }
        Ok(())
    }

    /// Searches the bytes as they are, and the containers in them.
    pub fn search(&self, span: Span, layers: Layers) {
        self.note(layers, search_span(self, span, layers));
    }

    /// The same for as much as `source` yields before it ends or fails.
    pub fn search_stream(&self, source: &mut dyn Read, layers: Layers) -> io::Result<()> {
        let mut window = Window::default();
        let outcome = window.feed(self, source, layers);
        window.finish(self, layers);
        outcome
    }
}

fn search_span(content: &Content, span: Span, layers: Layers) -> io::Result<()> {
    let (mut walk, mark) = (Walk::default(), content.mark());
    let mut outcome = walk.cover(content, span, 0..span.len, layers);
    if span.len > BLOCK as u64 && walk.tally.is_in_doubt() {
        // A database keeps the end of a value pages away from its start.
        walk = Walk { opened_to: u64::MAX, has_begun: true, ..Walk::default() };
        walk.tally.is_thorough = true;
        outcome = outcome.and(walk.cover(content, span, 0..span.len, layers));
    }
    content.record(layers, mark, walk.tally.hits(content.tables()));
    outcome
}

#[derive(Default)]
struct Walk {
    tally: Tally,
    has_begun: bool,
    /// What the bytes as a whole claim to be.
    format: Option<Format>,
    /// What lies before this belongs to a container that has been read.
    opened_to: u64,
}

impl Walk {
    fn cover(
        &mut self,
        content: &Content,
        span: Span,
        mut range: Range<u64>,
        layers: Layers,
    ) -> io::Result<()> {
        if layers.len() > DEPTH_LIMIT && !range.is_empty() {
            return Err(refusal(format!("more than {DEPTH_LIMIT} containers, one in the other")));
        }
        let (tables, mut buffer, mut flags, mut data) =
            (content.tables(), Vec::new(), Vec::new(), 0..0);
        while !range.is_empty() {
            if range.start >= data.end {
                data = span.data_from(range.start)?;
            }
            let at = range.start.max(data.start);
            let own = data.end.min(range.end).saturating_sub(at).min(BLOCK as u64) as usize;
            let searched = at.min(tables.overlap as u64) as usize;
            let block = span.read(at - searched as u64, searched + own + HEAD, &mut buffer)?;
            // The file may have shrunk.
            let own = own.min(block.len().saturating_sub(searched));
            if own == 0 {
                break;
            }
            let block = Surveyed::of(block, &mut flags);
            self.tally.add(tables, block.first(searched + own), searched);
            self.open_all(content, span, at, block.after(searched), own, layers);
            range.start = at + own as u64;
        }
        Ok(())
    }

    /// `block` lies at `at`, and goes on a little after its `own` bytes.
    fn open_all(
        &mut self,
        content: &Content,
        span: Span,
        at: u64,
        block: Surveyed,
        own: usize,
        layers: Layers,
    ) {
        let is_first = !std::mem::replace(&mut self.has_begun, true) && at == 0;
        if is_first {
            self.format = Format::of(block.bytes);
            match self.format {
                Some(format) => self.opened_to = format.open(content, span, layers).max(1),
                None => container::guess(content, span, block.bytes, layers),
            }
        }
        if self.opened_to >= at + own as u64 {
            return;
        }
        for (start, format) in container::marks(block) {
            let offset = at + start as u64;
            if start >= own || offset < self.opened_to {
                continue;
            }
            let open = || format.open(content, span.after(offset), layers);
            // Programs and paged stores hold many a header with nothing sound behind it.
            let is_due = self.format == Some(format) || matches!(format, Format::Armor(_));
            self.opened_to =
                offset + if is_due { open() } else { content.overlooking_damage(open) };
        }
    }
}

/// The walk over a stream, of which only the latest part is held.
#[derive(Default)]
pub struct Window {
    held: Vec<u8>,
    /// Once the stream has outgrown the window: the walk, how much of `held` it has covered, and the mark of its start.
    under_way: Option<(Walk, usize, usize)>,
}

impl Window {
    /// Takes all that `source` yields before it ends or fails.
    pub fn feed(
        &mut self,
        content: &Content,
        source: &mut dyn Read,
        layers: Layers,
    ) -> io::Result<()> {
        let size = (WINDOW >> layers.len().saturating_sub(1)).max(SMALLEST_WINDOW);
        loop {
            let before = self.held.len();
            let room = (size - before).min(BLOCK);
            let outcome = source.take(room as u64).read_to_end(&mut self.held);
            if !layers.is_empty() {
                content.charge((self.held.len() - before) as u64)?;
            }
            if outcome? < room {
                return Ok(());
            }
            if self.held.len() == size {
                self.slide(content, layers);
            }
        }
    }

    /// Covers the first half, so that a container which begins there has at least the second.
    fn slide(&mut self, content: &Content, layers: Layers) {
        let (walk, covered, _) =
            self.under_way.get_or_insert_with(|| (Walk::default(), 0, content.mark()));
        let half = self.held.len() / 2;
        let range = *covered as u64..half as u64;
        content.note(layers, walk.cover(content, Span::of_first(&self.held), range, layers));
        *covered = content.tables().overlap.min(half / 2);
        walk.opened_to = walk.opened_to.saturating_sub((half - *covered) as u64);
        self.held.drain(..half - *covered);
    }

    pub fn finish(self, content: &Content, layers: Layers) {
        let span = Span::of(&self.held);
        let Some((mut walk, covered, mark)) = self.under_way else {
            return content.search(span, layers);
        };
        content.note(layers, walk.cover(content, span, covered as u64..span.len, layers));
        content.record(layers, mark, walk.tally.hits(content.tables()));
    }
}
