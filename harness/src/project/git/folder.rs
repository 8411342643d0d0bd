//! A copy in memory of the files that git itself reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::input;

const FILE_LIMIT: u64 = 16 << 20;
const BYTE_LIMIT: usize = 64 << 20;
const ENTRY_LIMIT: usize = 50_000;

/// The folders that are looked into. Any other is a runner's own, or is told by its name alone.
const ENTERED: [&str; 7] =
    ["hooks", "info", "logs", "objects/info", "objects/pack", "refs", "reftable"];
/// The files at the top that are read, by how their names begin.
const READ: [&str; 7] =
    ["HEAD", "commondir", "config", "index", "packed-refs", "shallow", "sharedindex."];
/// Git takes a folder for a repository by these.
const ESSENTIAL: [&str; 3] = ["HEAD", "objects", "refs"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Folder {
        is_writable: bool,
    },
    File {
        is_executable: bool,
        bytes: Vec<u8>,
    },
    /// It is there, and what it holds does not matter.
    Other,
    /// Why git could not read it as a file.
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct GitFolder {
    pub path: PathBuf,
    entries: BTreeMap<String, Entry>,
    pub(super) unread: BTreeSet<String>,
}

impl GitFolder {
    /// Never blocks, and reads only so much.
    pub fn read(path: &Path) -> Self {
        let (entries, unread) = Default::default();
        let mut folder = Self { path: path.to_owned(), entries, unread };
        let (mut walk, mut held) = (WalkDir::new(path).follow_links(true).into_iter(), 0);
        while let Some(found) = walk.next() {
            let (place, is_folder) = match &found {
                Ok(entry) => (entry.path(), entry.file_type().is_dir()),
                Err(error) => (error.path().unwrap_or(path), false),
            };
            let name = place.strip_prefix(path).unwrap_or(place).to_string_lossy().into_owned();
            if is_folder && !is_entered(&name) {
                walk.skip_current_dir();
            }
            let entry = match &found {
                Ok(_) => entry_at(place, &name, is_folder),
                Err(error) => {
                    Err(error.io_error().map_or(ErrorKind::Other, io::Error::kind).into())
                }
            };
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                    folder.unread.insert(format!("{name}: {error}"));
                    Entry::Other
                }
                Err(error) => Entry::Unreadable(error.to_string()),
            };
            if let Entry::File { bytes, .. } = &entry {
                held += bytes.len();
            }
            folder.entries.insert(name, entry);
            if held > BYTE_LIMIT || folder.entries.len() > ENTRY_LIMIT {
                let limits = format!("more than {ENTRY_LIMIT} files or {} MiB", BYTE_LIMIT >> 20);
                folder.unread.insert(limits);
                break;
            }
        }
        folder
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub(super) fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.entries.get(name)?.bytes()
    }

    /// Each entry whose name begins with `prefix`, by the rest of its name.
    pub(super) fn names_in<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Entry)> {
        let from = self.entries.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map_while(move |(name, entry)| Some((name.strip_prefix(prefix)?, entry)))
    }

    /// What keeps git from reading a file that it needs.
    pub(super) fn obstacles(&self) -> BTreeSet<String> {
        let unreadable = self.entries.iter().filter_map(|(name, entry)| match entry {
            Entry::Unreadable(why) if is_needed(name) => Some(format!("{name}: {why}")),
            _ => None,
        });
        let missing = ESSENTIAL.iter().filter(|name| !self.has(name) && self.unread.is_empty());
        unreadable.chain(missing.map(|name| format!("{name} is gone"))).collect()
    }
}

impl Entry {
    pub(super) fn bytes(&self) -> Option<&[u8]> {
        if let Self::File { bytes, .. } = self { Some(bytes) } else { None }
    }
}

fn is_entered(name: &str) -> bool {
    ["", "objects", "worktrees"].contains(&name)
        || ENTERED.iter().any(|top| Path::new(name).starts_with(top))
}

/// A FIFO anywhere else is a watcher's, and in no one's way.
fn is_needed(name: &str) -> bool {
    let is_below =
        ["logs", "objects/pack", "refs"].iter().any(|top| Path::new(name).starts_with(top));
    is_below || name == "objects" || READ.contains(&name)
}

fn entry_at(path: &Path, name: &str, is_folder: bool) -> io::Result<Entry> {
    if !is_folder && !name.contains('/') && !READ.iter().any(|start| name.starts_with(start)) {
        return Ok(Entry::Other);
    }
    let found = fs::metadata(path)?;
    Ok(match found {
        _ if is_folder => Entry::Folder { is_writable: found.mode() & 0o200 != 0 },
        // A pack is named after what it holds, so a large one need not be read to tell it apart.
        _ if name.starts_with("objects/pack/") && found.len() > 1 << 20 => Entry::Other,
        _ => Entry::File {
            is_executable: found.mode() & 0o100 != 0,
            bytes: input::read(path, FILE_LIMIT)?,
        },
    })
}
