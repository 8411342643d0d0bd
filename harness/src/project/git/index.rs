//! The index in versions 2 to 4, whole or split. What it caches of each file is no part of its meaning.

use std::collections::BTreeMap;

use super::cursor::{Cursor, ID_BYTES};
use super::folder::GitFolder;
use crate::evidence::facts::{Mark, Staged};

const HAS_MORE_FLAGS: u64 = 0x4000;
/// The further flags are taken as the upper half.
const MARKS: [(u64, Mark); 4] = [
    (0x8000, Mark::AssumeUnchanged),
    (0x4000 << 16, Mark::SkipWorktree),
    (0x2000 << 16, Mark::IntentToAdd),
    (0x3000, Mark::Unmerged),
];
/// No file system takes a longer path, and each entry may repeat it for a few bytes.
const PATH_LIMIT: usize = 4096;

type Entries = Vec<(String, Staged)>;

/// Nothing if it is malformed. To git, a missing index is an empty one.
pub(super) fn read(folder: &GitFolder) -> Option<BTreeMap<String, Staged>> {
    let Some(bytes) = folder.bytes("index") else { return Some(BTreeMap::new()) };
    let (own, link) = parse(bytes)?;
    let Some(mut link) = link else { return Some(own.into_iter().collect()) };
    let shared = link.id()?;
    if shared.bytes().all(|digit| digit == b'0') {
        return Some(own.into_iter().collect());
    }
    let (mut shared, _) = parse(folder.bytes(&format!("sharedindex.{shared}"))?)?;
    let (deleted, replaced) = (bitmap(&mut link, shared.len())?, bitmap(&mut link, shared.len())?);
    // The replacements come first, and have no names.
    let mut own = own.into_iter();
    for ((_, entry), _) in shared.iter_mut().zip(replaced).filter(|(_, is_replaced)| *is_replaced) {
        *entry = own.next()?.1;
    }
    let kept = shared.into_iter().zip(deleted).filter(|(_, is_deleted)| !is_deleted);
    Some(kept.map(|(entry, _)| entry).chain(own).collect())
}

/// The entries, and the extension that links them to a shared index.
fn parse(bytes: &[u8]) -> Option<(Entries, Option<Cursor<'_>>)> {
    let mut rest = Cursor(bytes.strip_prefix(b"DIRC")?.split_last_chunk::<ID_BYTES>()?.0);
    let (version, count) = (rest.number(4).filter(|it| (2..=4).contains(it))?, rest.number(4)?);
    let (mut entries, mut path) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let left = rest.0.len();
        let (_times_and_inode, mode, _owner_and_size) =
            (rest.take(24)?, rest.number(4)? as u32, rest.take(12)?);
        let (id, mut flags) = (rest.id()?, rest.number(2)?);
        if flags & HAS_MORE_FLAGS != 0 {
            flags |= rest.number(2)? << 16;
        }
        let kept = if version == 4 { path.len().checked_sub(rest.varint()?)? } else { 0 };
        path.truncate(kept);
        path.extend(rest.until(0).filter(|end| kept + end.len() <= PATH_LIMIT)?);
        if version < 4 {
            let length = left - rest.0.len();
            rest.take(length.next_multiple_of(8) - length)?;
        }
        let marks = MARKS.iter().filter(|(bits, _)| flags & bits != 0).map(|(_, mark)| *mark);
        let entry = Staged { mode, id, marks: marks.collect() };
        entries.push((String::from_utf8_lossy(&path).into_owned(), entry));
    }
    let mut link = None;
    while !rest.0.is_empty() {
        let (name, length) = (rest.take(4)?, rest.size(4)?);
        let extension = Cursor(rest.take(length)?);
        link = link.or((name == b"link").then_some(extension));
    }
    Some((entries, link))
}

/// The first `length` bits of an EWAH bitmap: runs of equal words, each followed by literal ones.
fn bitmap(rest: &mut Cursor, length: usize) -> Option<Vec<bool>> {
    let (_bits, count) = (rest.take(4)?, rest.size(4)?);
    let (mut words, _last_run) = (Cursor(rest.take(count.checked_mul(8)?)?), rest.take(4)?);
    let mut bits = Vec::new();
    while let Some(run) = words.number(8).filter(|_| bits.len() < length) {
        let equal = (run >> 1 & 0xffff_ffff).saturating_mul(64).min(length as u64);
        bits.extend((0..equal).map(|_| run & 1 == 1));
        for _ in 0..run >> 33 {
            let word = words.number(8)?;
            bits.extend((0..64).map(|bit| word >> bit & 1 == 1));
        }
    }
    bits.resize(length, false);
    Some(bits)
}
