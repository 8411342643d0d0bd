//! One entry of a zip archive, read from its own header.
//!
//! A zip library starts from the directory at the end, which an archive lacks while it is written or once it is torn,
//! and which leaves out entries that were replaced.

use super::codec::Codec;
use super::compressed;
use crate::content::{Content, Layers, refusal};
use crate::span::Span;

const FIXED_PART: usize = 30;
const NAME_LIMIT: usize = 4096;
const ENCRYPTED: u16 = 1;
const LZMA_END_MARK: u16 = 2;
/// In place of a size that stands elsewhere.
const ZIP64: u64 = u32::MAX as u64;

struct Header<'a> {
    flags: u16,
    method: u16,
    stored_size: u64,
    size: u64,
    /// As much of it as was read.
    name: &'a [u8],
    length: u64,
}

impl<'a> Header<'a> {
    fn of(bytes: &'a [u8]) -> Option<Self> {
        let (fixed, rest) = bytes.split_first_chunk::<FIXED_PART>()?;
        let [b'P', b'K', 3, 4, 0..=63, ..] = fixed else { return None };
        let short = |at: usize| u16::from_le_bytes([fixed[at], fixed[at + 1]]);
        let long = |at| u64::from(short(at)) | u64::from(short(at + 2)) << 16;
        let (name_length, extra_length) = (usize::from(short(26)), usize::from(short(28)));
        let name = &rest[..name_length.min(rest.len())];
        let is_named = (1..=NAME_LIMIT).contains(&name_length) && name.iter().all(|it| *it >= b' ');
        is_named.then(|| Self {
            flags: short(6),
            method: short(8),
            stored_size: long(18),
            size: long(22),
            name,
            length: (FIXED_PART + name_length + extra_length) as u64,
        })
    }
}

pub fn begins(head: &[u8]) -> bool {
    Header::of(head).is_some()
}

pub fn open(content: &Content, span: Span, outer: Layers) -> u64 {
    let mut buffer = Vec::new();
    let head = span.read(0, FIXED_PART + NAME_LIMIT, &mut buffer);
    let Some(header) = head.ok().and_then(Header::of) else { return 0 };
    let label = format!("zip entry {}", String::from_utf8_lossy(header.name));
    let (layers, data) = (&[outer, &[&label]].concat(), span.after(header.length));
    let refuse = |reason: &str| {
        content.note(layers, Err(refusal(reason)));
        0
    };
    let codec = match header.method {
        _ if header.flags & ENCRYPTED != 0 => return refuse("it is encrypted"),
        // Where the size is not known yet, nothing says where it ends, but what it holds is in plain sight.
        0 if matches!(header.stored_size, 0 | ZIP64) => return 0,
        0 => {
            let data = data.first(header.stored_size);
            return header.length + super::search_member(content, data, layers);
        }
        // A folder, or an entry that is only just begun.
        _ if header.name.ends_with(b"/") || data.len == 0 => return 0,
        8 => Codec::Deflate,
        9 => Codec::Deflate64,
        12 => Codec::Bzip2,
        14 if header.flags & LZMA_END_MARK != 0 => Codec::ZipLzma(u64::MAX),
        14 => Codec::ZipLzma(header.size),
        93 => Codec::Zstd,
        95 => Codec::Xz,
        method => return refuse(&format!("its compression method {method} cannot be opened")),
    };
    // Some writers put no stream at all for an empty file.
    if data.read(0, 2, &mut Vec::new()).is_ok_and(|next| next == b"PK") && header.stored_size == 0 {
        return 0;
    }
    header.length + compressed::open(content, data, codec, &label, outer)
}
