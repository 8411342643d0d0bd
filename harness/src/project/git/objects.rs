//! The objects that can be reached from some ids. libgit2 checks each that it reads against its id.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use git2::{ObjectType, Odb, Oid};
use walkdir::WalkDir;

use super::GITLINK;
use super::cursor::{Cursor, ID_BYTES};
use crate::input;

const OBJECT_LIMIT: usize = 100_000;
/// A larger object is taken for whole if it is there.
const SIZE_LIMIT: usize = 16 << 20;
/// How many stores git follows from one's alternates to the next.
const ALTERNATE_DEPTH: usize = 5;

#[derive(Debug, Default)]
pub struct Reachable {
    pub commits: BTreeSet<String>,
    pub blobs: BTreeSet<String>,
    /// Those that are missing or damaged.
    pub broken: BTreeSet<String>,
    /// Why not all were looked at.
    pub unread: Option<String>,
}

impl Reachable {
    /// Whatever among `tips` is no id is passed over.
    pub fn from<'a>(git_folder: &Path, tips: impl IntoIterator<Item = &'a str>) -> Self {
        let store = open(&git_folder.join("objects"));
        let mut pending: Vec<Oid> = tips.into_iter().filter_map(|tip| tip.parse().ok()).collect();
        let (mut found, mut seen) = (Self::default(), HashSet::new());
        while let Some(id) = pending.pop() {
            if seen.len() == OBJECT_LIMIT {
                found.unread = Some(format!("more than {OBJECT_LIMIT} objects"));
                break;
            }
            if !seen.insert(id) {
                continue;
            }
            match store.as_ref().and_then(|store| visit(store, id, &mut pending)) {
                Some(ObjectType::Commit) => found.commits.insert(id.to_string()),
                Some(ObjectType::Blob) => found.blobs.insert(id.to_string()),
                Some(_) => continue,
                None => found.broken.insert(id.to_string()),
            };
        }
        found
    }
}

fn open(objects: &Path) -> Option<Odb<'static>> {
    let store = Odb::new().ok().filter(|_| !would_block(objects, ALTERNATE_DEPTH))?;
    store.add_disk_alternate(objects.to_str()?).ok().and(Some(store))
}

/// Whether a FIFO or a device stands where git expects an object, a pack or a list of alternates.
fn would_block(objects: &Path, depth: usize) -> bool {
    let mut entries =
        WalkDir::new(objects).follow_links(true).min_depth(2).max_depth(2).into_iter();
    let is_special = |kind: std::fs::FileType| !kind.is_file() && !kind.is_dir();
    let alternates = input::read(&objects.join("info/alternates"), 1 << 20).unwrap_or_default();
    let alternates = String::from_utf8_lossy(&alternates);
    let mut alternates = alternates.lines().filter(|line| !line.is_empty());
    entries.any(|entry| entry.is_ok_and(|entry| is_special(entry.file_type())))
        || alternates.any(|other| depth == 0 || would_block(&objects.join(other), depth - 1))
}

/// Adds what the object refers to, and gives its type.
fn visit(store: &Odb, id: Oid, pending: &mut Vec<Oid>) -> Option<ObjectType> {
    let (size, kind) = store.read_header(id).ok()?;
    if size > SIZE_LIMIT {
        return Some(kind);
    }
    let object = store.read(id).ok()?;
    let mut rest = Cursor(object.data());
    match kind {
        ObjectType::Tree => {
            while !rest.0.is_empty() {
                let mode = u32::from_str_radix(str::from_utf8(rest.until(b' ')?).ok()?, 8).ok()?;
                let (_name, entry) = (rest.until(0)?, Oid::from_bytes(rest.take(ID_BYTES)?).ok()?);
                pending.extend((mode != GITLINK).then_some(entry));
            }
        }
        ObjectType::Commit | ObjectType::Tag => {
            while let Some(b"tree" | b"parent" | b"object") = rest.until(b' ') {
                pending.push(str::from_utf8(rest.until(b'\n')?).ok()?.parse().ok()?);
            }
        }
        _ => {}
    }
    Some(kind)
}
