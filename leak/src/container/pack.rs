//! The objects of a git pack, in a file of its own or in a bundle (see gitformat-pack(5)).
//!
//! libgit2 would need the pack's index, follow alternates out of the tree, block on a FIFO and load objects of any size.
//! `gix-pack` applies deltas only within a pack that is all in memory, or mapped, where a runner that truncates it would
//! kill the scan with SIGBUS. That leaves its parser of entry headers, which is not worth some thirty more crates.

use std::collections::HashMap;
use std::io::{self, Read};
use std::rc::Rc;

use flate2::bufread::ZlibDecoder;
use git2::{ObjectType, Oid};

use super::ends_early;
use crate::content::{Content, Layers, refusal};
use crate::span::{Reader, Span};

/// A larger object is searched as a stream, and cannot take part in a delta.
const OBJECT_LIMIT: u64 = 8 << 20;
/// How many bytes of recent objects are kept for the deltas that follow them.
const CACHE_LIMIT: usize = 8 << 20;
const COUNT_LIMIT: u32 = 200_000;
/// The longest chain of deltas that git makes.
const CHAIN_LIMIT: usize = 4095;
/// Charged for each look at an entry, so that a pack of tiny ones in long chains also comes to an end.
const ENTRY_COST: u64 = 1024;

type Object = (ObjectType, Rc<Vec<u8>>);

enum Entry {
    Whole(ObjectType),
    DeltaOnOffset(u64),
    DeltaOnId(Oid),
}

struct Pack<'a> {
    file: Reader<'a>,
    content: &'a Content,
    outer: Layers<'a>,
    /// The deltas whose base has not come up yet.
    waiting: Vec<u64>,
    offsets: HashMap<Oid, u64>,
    cache: HashMap<u64, Object>,
    cached_bytes: usize,
}

/// Searches every object of the pack that `span` begins with, and gives the length of those that are whole.
pub fn open(content: &Content, span: Span, outer: Layers) -> u64 {
    let (file, (waiting, offsets, cache)) = (span.reader(), Default::default());
    let mut pack = Pack { file, content, outer, waiting, offsets, cache, cached_bytes: 0 };
    let mut done = 0;
    let outcome = pack.search_all(&mut done);
    let outcome = if outcome.is_err() && pack.file.ran_out { ends_early(span) } else { outcome };
    pack.note(outcome);
    pack.search_waiting();
    done
}

impl Pack<'_> {
    fn note(&self, outcome: io::Result<()>) {
        self.content.note(&[self.outer, &["git pack"]].concat(), outcome);
    }

    /// Keeps `offset` at the start of the next entry.
    fn search_all(&mut self, offset: &mut u64) -> io::Result<()> {
        let [_, _, _, _, _, _, _, _, count @ ..] = bytes::<12>(&mut self.file)?;
        *offset = self.file.at;
        for number in 0..u32::from_be_bytes(count) {
            if number == COUNT_LIMIT {
                return Err(refusal(format!("more than {COUNT_LIMIT} objects")));
            }
            // A first pass finds where the entry ends, and is the only one for an object that is no delta.
            let (entry, size) = self.entry(*offset)?;
            let is_streamed = size > OBJECT_LIMIT && matches!(entry, Entry::Whole(_));
            match (entry, (!is_streamed).then(|| self.inflate())) {
                (Entry::Whole(kind), Some(Ok(data))) => drop(self.remember(*offset, kind, data)),
                (_, Some(Ok(_))) => {}
                _ => self.search_as_stored(*offset)?,
            }
            let next = self.file.at;
            if !is_streamed && !self.search_object(*offset) {
                self.waiting.push(*offset);
            }
            *offset = next;
        }
        Ok(())
    }

    /// A delta that names its base by id may come before it. In a thin pack the base is elsewhere, and what the delta
    /// adds to it is all that this pack holds.
    fn search_waiting(&mut self) {
        let (mut waiting, mut before) = (std::mem::take(&mut self.waiting), usize::MAX);
        while waiting.len() < before {
            before = waiting.len();
            waiting.retain(|&offset| !self.search_object(offset));
        }
        let outcome = waiting.into_iter().try_for_each(|offset| self.search_as_stored(offset));
        self.note(outcome);
    }

    /// Searches an entry as far as it goes, with no delta applied.
    fn search_as_stored(&mut self, offset: u64) -> io::Result<()> {
        self.entry(offset)?;
        let label = format!("git object at offset {offset}");
        let layers = [self.outer, &[&label]].concat();
        self.content.search_stream(&mut ZlibDecoder::new(&mut self.file), &layers)
    }

    /// False if the object has to wait for its base.
    fn search_object(&mut self, offset: u64) -> bool {
        let searched = self.load(offset).and_then(|object| {
            let Some((kind, data)) = object else { return Ok(false) };
            let id = Oid::hash_object(kind, &data).map_err(io::Error::other)?;
            self.offsets.insert(id, offset);
            let label = format!("git object {id}");
            self.content.search(Span::of(&data), &[self.outer, &[&label]].concat());
            Ok(true)
        });
        searched.unwrap_or_else(|error| {
            // The entry is all there, so data that ends early is damaged.
            let is_early = error.kind() == io::ErrorKind::UnexpectedEof;
            self.note(Err(if is_early { damaged() } else { error }));
            true
        })
    }

    fn load(&mut self, mut offset: u64) -> io::Result<Option<Object>> {
        let mut chain = Vec::new();
        let (kind, mut data) = loop {
            if let Some(object) = self.cache.get(&offset) {
                break object.clone();
            }
            let base = match self.entry(offset)?.0 {
                Entry::Whole(kind) => {
                    let data = self.inflate()?;
                    break (kind, self.remember(offset, kind, data));
                }
                Entry::DeltaOnOffset(base) => base,
                Entry::DeltaOnId(id) if self.offsets.contains_key(&id) => self.offsets[&id],
                Entry::DeltaOnId(_) => return Ok(None),
            };
            chain.push(std::mem::replace(&mut offset, base));
            if chain.len() > CHAIN_LIMIT {
                return Err(damaged());
            }
        };
        for offset in chain.into_iter().rev() {
            self.entry(offset)?;
            let patched = apply_delta(&data, &self.inflate()?)?;
            self.content.charge(patched.len() as u64)?;
            data = self.remember(offset, kind, patched);
        }
        Ok(Some((kind, data)))
    }

    fn remember(&mut self, offset: u64, kind: ObjectType, data: Vec<u8>) -> Rc<Vec<u8>> {
        if self.cached_bytes > CACHE_LIMIT {
            (self.cache, self.cached_bytes) = Default::default();
        }
        self.cached_bytes += data.capacity() + size_of::<(u64, Object, Vec<u8>)>();
        self.cache.entry(offset).or_insert((kind, Rc::new(data))).1.clone()
    }

    /// Reads the header at `offset`, and gives the size of the data that follows.
    fn entry(&mut self, offset: u64) -> io::Result<(Entry, u64)> {
        self.content.charge(ENTRY_COST)?;
        self.file.at = offset;
        let header = varint(&mut self.file)?;
        let entry = match header >> 4 & 7 {
            1 => Entry::Whole(ObjectType::Commit),
            2 => Entry::Whole(ObjectType::Tree),
            3 => Entry::Whole(ObjectType::Blob),
            4 => Entry::Whole(ObjectType::Tag),
            6 => Entry::DeltaOnOffset(
                offset.checked_sub(distance(&mut self.file)?).ok_or_else(damaged)?,
            ),
            7 => Entry::DeltaOnId(
                Oid::from_bytes(&bytes::<20>(&mut self.file)?).map_err(io::Error::other)?,
            ),
            _ => return Err(damaged()),
        };
        Ok((entry, header >> 7 << 4 | header & 15))
    }

    fn inflate(&mut self) -> io::Result<Vec<u8>> {
        let mut data = Vec::new();
        ZlibDecoder::new(&mut self.file).take(OBJECT_LIMIT + 1).read_to_end(&mut data)?;
        self.content.charge(data.len() as u64)?;
        within_limit(data.len()).map(|()| data)
    }
}

fn apply_delta(base: &[u8], mut delta: &[u8]) -> io::Result<Vec<u8>> {
    let (_base_size, _size) = (varint(&mut delta)?, varint(&mut delta)?);
    let mut object = Vec::new();
    while let Some(&command) = delta.split_off_first() {
        let piece = if command & 0x80 == 0 {
            delta.split_off(..usize::from(command))
        } else {
            // The low seven bits say which bytes of a four-byte offset and a three-byte length follow.
            let mut fields = 0;
            for bit in (0..7).filter(|bit| command >> bit & 1 == 1) {
                fields |= u64::from(bytes::<1>(&mut delta)?[0]) << (8 * bit);
            }
            let (start, length) = (fields as u32 as usize, (fields >> 32) as usize);
            base.get(start..start + if length == 0 { 0x10000 } else { length })
        };
        let piece = piece.ok_or_else(damaged)?;
        within_limit(object.len() + piece.len())?;
        object.extend_from_slice(piece);
    }
    Ok(object)
}

fn bytes<const N: usize>(source: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map(|()| bytes)
}

/// The seven-bit groups of a number, in the order they are stored.
fn groups(source: &mut impl Read) -> io::Result<impl DoubleEndedIterator<Item = u64>> {
    let mut groups = Vec::new();
    while groups.len() < 9 {
        let [byte] = bytes(source)?;
        groups.push(u64::from(byte & 0x7f));
        if byte & 0x80 == 0 {
            return Ok(groups.into_iter());
        }
    }
    Err(damaged())
}

fn varint(source: &mut impl Read) -> io::Result<u64> {
    Ok(groups(source)?.rfold(0, |number, group| number << 7 | group))
}

/// How far back a delta's base lies.
fn distance(source: &mut impl Read) -> io::Result<u64> {
    groups(source)?.reduce(|number, group| (number + 1) << 7 | group).ok_or_else(damaged)
}

fn within_limit(size: usize) -> io::Result<()> {
    match size as u64 <= OBJECT_LIMIT {
        true => Ok(()),
        false => {
            Err(refusal(format!("a delta on an object of more than {} MiB", OBJECT_LIMIT >> 20)))
        }
    }
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged")
}
