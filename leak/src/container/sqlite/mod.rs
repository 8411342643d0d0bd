//! The values in the pages of SQLite (see its "Database File Format").
//!
//! SQLite itself shows only the live rows of a sound database, takes locks that its owner would feel, and replays or
//! deletes a journal that it finds. A secret is as much at rest in a freed page or a superseded frame, so every page
//! that looks like part of a tree is read, with no regard to whether anything points to it.

mod pages;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read};

use super::armor::SHORTEST_PAYLOAD;
use super::{ends_early, is_text};
use crate::content::{Content, Layers};
use crate::search::BLOCK;
use crate::span::Span;
use crate::walk::Window;
pub use pages::Kind;
use pages::{DATABASE_SIGNATURE, Image, Pages, number_at};

const TABLE_LEAF: u8 = 13;
const INDEX_LEAF: u8 = 10;
const INDEX_INTERIOR: u8 = 2;
/// The first page begins with the header of the file.
const FILE_HEADER: usize = 100;
const COLUMN_LIMIT: u64 = 32_767;
/// How many cells are remembered, so that each new version of their page does not have them searched again.
const REMEMBERED: usize = 200_000;

pub fn open(content: &Content, span: Span, kind: Kind, outer: Layers) -> u64 {
    let layers = &[outer, &[kind.name()]].concat();
    // A freed page still points to others, which have long been put to a new use.
    content.overlooking_damage(|| {
        let searched = Pages::of(content, span, kind).and_then(|pages| {
            let mut values = Values::of(content, &pages, layers)?;
            let outcome = pages.images.iter().try_for_each(|image| values.search_page(*image));
            let outcome = outcome.and(values.pass_lines_on());
            values.window.finish(content, layers);
            outcome
        });
        content.note(layers, searched.and(ends_early(span)));
    });
    // What a deleted row leaves in a page is found only by its signature.
    0
}

struct Values<'a> {
    content: &'a Content,
    pages: &'a Pages<'a>,
    layers: Layers<'a>,
    /// The size of a page, less what is reserved at its end.
    usable: usize,
    /// All texts are searched as one, a line each, since a row may hold just one piece of a stream.
    lines: Vec<u8>,
    window: Window,
    seen: HashSet<u64>,
    hasher: RandomState,
}

impl<'a> Values<'a> {
    fn of(content: &'a Content, pages: &'a Pages<'a>, layers: Layers<'a>) -> io::Result<Self> {
        let (first, mut buffer) = (pages.images.iter().find(|image| image.number == 1), Vec::new());
        let header = first.map(|first| pages.span.read(first.offset, FILE_HEADER, &mut buffer));
        let header = header.transpose()?.filter(|header| header.starts_with(DATABASE_SIGNATURE));
        let reserved = header.and_then(|header| header.get(20)).map_or(0, |it| usize::from(*it));
        let (lines, window, seen, hasher) = Default::default();
        Ok(Self {
            content,
            pages,
            layers,
            usable: pages.size - reserved,
            lines,
            window,
            seen,
            hasher,
        })
    }

    fn search_page(&mut self, image: Image) -> io::Result<()> {
        let mut buffer = Vec::new();
        let page = self.pages.span.read(image.offset, self.usable, &mut buffer)?;
        let header =
            page.get(if image.number == 1 { FILE_HEADER } else { 0 }..).unwrap_or_default();
        let &[kind @ (TABLE_LEAF | INDEX_LEAF | INDEX_INTERIOR), _, _, high, low, ..] = header
        else {
            return Ok(());
        };
        let pointers =
            header.get(if kind == INDEX_INTERIOR { 12 } else { 8 }..).unwrap_or_default();
        for pointer in pointers.as_chunks().0.iter().take(u16::from_be_bytes([high, low]).into()) {
            let cell = page.get(u16::from_be_bytes(*pointer).into()..).unwrap_or_default();
            match self.search_cell(kind, cell, image) {
                // The cell is torn, or was never one.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn search_cell(&mut self, kind: u8, mut cell: &[u8], image: Image) -> io::Result<()> {
        if kind == INDEX_INTERIOR {
            cell.read_exact(&mut [0; 4])?;
        }
        let (whole, size) = (cell, varint(&mut cell)?.min(u32::MAX.into()));
        if kind == TABLE_LEAF {
            let _row_id = varint(&mut cell)?;
        }
        let (local, rest) = cell.split_at(self.local_size(kind, size as usize).min(cell.len()));
        let next = number_at(rest, 0).filter(|_| (local.len() as u64) < size);
        if self.pages.has_versions() {
            let continued = next.and_then(|next| self.pages.find(next, image));
            let identity = self.hasher.hash_one((&whole[..whole.len() - rest.len()], continued));
            if self.seen.len() == REMEMBERED {
                self.seen.clear();
            }
            if !self.seen.insert(identity) {
                return Ok(());
            }
        }
        let Self { content, pages, usable, .. } = *self;
        let (left, page) = (pages.images.len(), io::Cursor::default());
        let overflow = Overflow { content, pages, image, usable, next, left, page };
        self.search_record(&mut local.chain(overflow).take(size))
    }

    /// How much of a payload lies in the cell itself.
    fn local_size(&self, kind: u8, size: usize) -> usize {
        let share = |of_255: usize| (self.usable - 12) * of_255 / 255 - 23;
        let (least, most) =
            (share(32), if kind == TABLE_LEAF { self.usable - 35 } else { share(64) });
        if size <= most {
            return size;
        }
        Some(least + (size - least) % (self.usable - 4)).filter(|it| *it <= most).unwrap_or(least)
    }

    fn search_record(&mut self, record: &mut dyn Read) -> io::Result<()> {
        let header_size = varint(record)?;
        // The size counts its own bytes, seven bits to each.
        let rest = header_size.saturating_sub((header_size.max(1).ilog2() / 7 + 1).into());
        let mut header = Vec::new();
        record.take(rest.min(COLUMN_LIMIT * 9)).read_to_end(&mut header)?;
        let mut header = &header[..];
        while !header.is_empty() {
            match varint(&mut header)? {
                number @ ..12 => {
                    let size = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0][number as usize];
                    record.read_exact(&mut [0; 8][..size])?;
                }
                sized => self.search_value(&mut record.take((sized - 12) / 2), sized % 2 == 1)?,
            }
        }
        Ok(())
    }

    fn search_value(&mut self, value: &mut dyn Read, is_typed_as_text: bool) -> io::Result<()> {
        let mut part = Vec::new();
        value.take(BLOCK as u64).read_to_end(&mut part)?;
        let is_line = is_text(&part) && (is_typed_as_text || memchr::memchr(0, &part).is_none());
        if !is_line && part.len() >= SHORTEST_PAYLOAD {
            return self.content.search_stream(&mut part.chain(value), self.layers);
        }
        while is_line && !part.is_empty() {
            // Without its zeros, UTF-16 reads as the ASCII that secrets and their encodings are made of.
            if memchr::memchr(0, &part).is_some() {
                part.retain(|byte| *byte != 0);
            }
            self.lines.append(&mut part);
            if self.lines.len() >= BLOCK {
                self.pass_lines_on()?;
            }
            value.take(BLOCK as u64).read_to_end(&mut part)?;
        }
        self.lines.push(b'\n');
        Ok(())
    }

    fn pass_lines_on(&mut self) -> io::Result<()> {
        self.window.feed(self.content, &mut &std::mem::take(&mut self.lines)[..], self.layers)
    }
}

/// The rest of a payload, in a chain of pages that each begin with the number of the next.
struct Overflow<'a> {
    content: &'a Content,
    pages: &'a Pages<'a>,
    image: Image,
    usable: usize,
    next: Option<u32>,
    /// A longer chain goes in a circle.
    left: usize,
    page: io::Cursor<Vec<u8>>,
}

impl Read for Overflow<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.page.position() >= self.page.get_ref().len() as u64
            && self.left > 0
            && let Some(offset) = self.next.and_then(|next| self.pages.find(next, self.image))
        {
            // Values are charged for as they are searched. This ends chains that yield none.
            self.content.charge(self.usable as u64 / 8)?;
            let page = self.pages.span.read(offset, self.usable, &mut Vec::new())?.to_vec();
            (self.next, self.left) = (number_at(&page, 0), self.left - 1);
            self.page = io::Cursor::new(page);
            self.page.set_position(4);
        }
        self.page.read(buffer)
    }
}

/// Up to eight groups of seven bits, the highest first, and then one of eight.
fn varint(source: &mut (impl Read + ?Sized)) -> io::Result<u64> {
    let (mut number, mut byte) = (0, [0]);
    for _ in 0..8 {
        source.read_exact(&mut byte)?;
        number = number << 7 | u64::from(byte[0] & 0x7f);
        if byte[0] < 0x80 {
            return Ok(number);
        }
    }
    source.read_exact(&mut byte).map(|()| number << 8 | u64::from(byte[0]))
}
