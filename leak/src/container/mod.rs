//! Knowing containers by their first bytes, wherever those stand, and opening them.

pub mod armor;
mod codec;
mod compressed;
mod pack;
mod sqlite;
mod tar;
mod zip;

use std::io;

use super::content::{Content, Layers, refusal};
use super::span::Span;
use super::survey::{SIGNATURE, Surveyed};
use armor::Armor;
use codec::Codec;

/// Enough of a container to know it by.
pub const HEAD: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Compressed(Codec),
    Armor(Armor),
    /// One entry of an archive.
    Zip,
    Tar,
    Pack,
    Sqlite(sqlite::Kind),
    /// It compresses, and there is no decoder for it here.
    Closed(&'static str),
}

impl Format {
    /// As much of a header is checked as can be, so that what merely starts like one is left alone.
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [b'P', b'A', b'C', b'K', 0, 0, 0, 2 | 3, ..] => Self::Pack,
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Self::Closed("7z"),
            [b'R', b'a', b'r', b'!', 0x1a, 7, 0 | 1, ..] => Self::Closed("RAR"),
            [b'M', b'S', b'C', b'F', 0, 0, 0, 0, ..] => Self::Closed("cabinet"),
            [0x1f, 0x9d, 0x8c..=0x90, _, ..] => Self::Closed("compress"),
            [0x89, b'L', b'Z', b'O', 0, ..] => Self::Closed("lzop"),
            [b'B', b'Z', b'3', b'v', b'1', 0, ..] => Self::Closed("bzip3"),
            [b'h', b's', b'q', b's', ..] if head.get(28..32) == Some(&[4, 0, 0, 0]) => {
                Self::Closed("SquashFS")
            }
            _ if zip::begins(head) => Self::Zip,
            _ if tar::begins(head) => Self::Tar,
            _ => {
                sqlite::Kind::of(head).map(Self::Sqlite).or(Codec::of(head).map(Self::Compressed))?
            }
        })
    }

    /// Searches the container that `span` begins with, and gives how much of `span` needs no further look for others.
    pub fn open(self, content: &Content, span: Span, layers: Layers) -> u64 {
        match self {
            Self::Compressed(codec) => compressed::open(content, span, codec, codec.name(), layers),
            Self::Armor(armor) => armor.open(content, span, layers),
            Self::Zip => zip::open(content, span, layers),
            Self::Tar => tar::open(content, span, layers),
            Self::Pack => pack::open(content, span, layers),
            Self::Sqlite(kind) => sqlite::open(content, span, kind, layers),
            Self::Closed(name) => {
                content.note(layers, Err(refusal(format!("the format {name} cannot be opened"))));
                0
            }
        }
    }
}

/// Where containers begin in a block, from left to right. A format that the survey does not flag is known only where
/// a file, a member or a value begins.
pub fn marks(block: Surveyed) -> Vec<(usize, Format)> {
    let armored = armor::runs(block).into_iter().map(|(at, armor)| (at, Format::Armor(armor)));
    let mut marks: Vec<_> = armored.collect();
    block.each(SIGNATURE, |at| {
        // A pack is flagged at the `CK` of its signature, which a zip entry's `PK` resembles.
        let start = if block.bytes[..=at].ends_with(b"PAC") { at - 2 } else { at };
        marks.extend(Format::of(&block.bytes[start..]).map(|format| (start, format)));
    });
    marks.sort_by_key(|(at, _)| *at);
    marks
}

/// Tries each format that has no signature.
pub fn guess(content: &Content, span: Span, head: &[u8], layers: Layers) {
    if let Some(journal) = sqlite::Kind::of_wiped_journal(head, span.len) {
        sqlite::open(content, span, journal, layers);
    } else if head.len() >= armor::SHORTEST_PAYLOAD && !is_text(head) {
        for codec in [Codec::Deflate, Codec::Brotli] {
            compressed::attempt(content, span, codec, layers);
        }
    }
}

/// Judges by the first bytes, and takes UTF-16 for text too.
fn is_text(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(32)];
    let is_control = |byte: &u8| matches!(byte, 1..=8 | 14..=26 | 28..=31 | 0x7f);
    let is_invalid = str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    !is_invalid && !head.iter().any(is_control)
}

/// For a container that reaches the end of `span`: fine if it is torn there, but not if the rest was out of reach.
fn ends_early(span: Span) -> io::Result<()> {
    match span.is_cut {
        true => Err(refusal("it is too large to be opened inside another container or a stream")),
        false => Ok(()),
    }
}

/// Searches a member that an archive holds as it is, and gives its length. One that is not all held is left to the
/// walk over the archive's own bytes.
fn search_member(content: &Content, member: Span, layers: Layers) -> u64 {
    if member.is_cut {
        return 0;
    }
    content.note(layers, content.charge(member.len).map(|()| content.search(member, layers)));
    member.len
}
