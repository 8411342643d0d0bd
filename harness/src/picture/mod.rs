//! All that a cell's folders hold at one moment, kept in memory so that it can be put back.

mod content;
mod power_cut;
mod restore;
mod sqlite;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest as _, Sha256};
use walkdir::WalkDir;

use self::content::{Content, Digest};
pub use self::power_cut::Synced;
use crate::syscall::Inode;

/// What all the pictures of one camera may hold, beyond what they share.
const SIZE_LIMIT: u64 = 1 << 30;
/// A file's times move in ticks, so two writes this close can leave the same.
const TICK: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Picture {
    entries: BTreeMap<PathBuf, Entry>,
    taken: SystemTime,
}

#[derive(Clone)]
struct Entry {
    body: Body,
    found: Metadata,
    is_state: bool,
}

#[derive(Clone, PartialEq)]
enum Body {
    Folder,
    File(Content),
    Link(PathBuf),
    Fifo,
    Socket,
}

pub struct Camera {
    roots: Vec<PathBuf>,
    is_state: Box<dyn Fn(&Path) -> bool + Send>,
    began: SystemTime,
    latest: Picture,
    size: u64,
}

impl Camera {
    pub fn new(roots: Vec<PathBuf>, is_state: impl Fn(&Path) -> bool + Send + 'static) -> Self {
        let latest = Picture { entries: BTreeMap::new(), taken: SystemTime::UNIX_EPOCH };
        Self { roots, is_state: Box::new(is_state), began: SystemTime::now(), latest, size: 0 }
    }

    /// What cannot be read, or lies on another file system, is in no picture and is left alone.
    pub fn take(&mut self) -> io::Result<Picture> {
        let (taken, mut entries) = (SystemTime::now(), BTreeMap::new());
        for root in self.roots.clone() {
            let device = root.metadata()?.dev();
            for walked in
                WalkDir::new(root).min_depth(1).same_file_system(true).into_iter().flatten()
            {
                let Some(found) = walked.metadata().ok().filter(|it| it.dev() == device) else {
                    continue;
                };
                let (path, is_state) = (walked.path(), (self.is_state)(walked.path()));
                if let Ok(body) = self.body_of(path, &found, is_state) {
                    entries.insert(walked.into_path(), Entry { body, found, is_state });
                }
                if self.size > SIZE_LIMIT {
                    return Err(io::Error::other("the runner's files are too large to be kept"));
                }
            }
        }
        self.latest = Picture { entries, taken };
        Ok(self.latest.clone())
    }

    fn body_of(&mut self, path: &Path, found: &Metadata, is_state: bool) -> io::Result<Body> {
        let stamp = |it: &Metadata| (Inode::of(it), it.len(), it.ctime(), it.ctime_nsec());
        let (kind, earlier) = (found.file_type(), self.latest.entries.get(path));
        // A write through a mapping moves no time, so the state is always read.
        let is_settled = !is_state && found.modified()? + TICK < self.latest.taken;
        Ok(match earlier {
            Some(same) if is_settled && stamp(&same.found) == stamp(found) => same.body.clone(),
            _ if kind.is_dir() => Body::Folder,
            _ if kind.is_symlink() => Body::Link(fs::read_link(path)?),
            _ if kind.is_fifo() => Body::Fifo,
            _ if kind.is_socket() => Body::Socket,
            _ => {
                let bytes = crate::input::read(path, SIZE_LIMIT)?;
                let (content, added) = Content::sharing(&bytes, earlier.and_then(Entry::content));
                self.size += added;
                Body::File(content)
            }
        })
    }
}

impl Entry {
    fn content(&self) -> Option<&Content> {
        if let Body::File(content) = &self.body { Some(content) } else { None }
    }
}

/// Tells pictures apart as a runner could: by names, modes and bytes, and a SQLite database by what
/// has been committed to it.
#[derive(Default)]
pub struct Fingerprints(HashMap<[Digest; 2], Digest>);

impl Fingerprints {
    pub fn of(&mut self, picture: &Picture) -> Digest {
        let content_at = |path: &Path| picture.entries.get(path).and_then(Entry::content);
        let is_database =
            |path: &Path| content_at(path).is_some_and(|it| it.begins(sqlite::SIGNATURE));
        let mut sum = Sha256::new();
        for (path, entry) in &picture.entries {
            if sqlite::database_of(path).is_some_and(|database| is_database(&database)) {
                continue;
            }
            sum.update(
                [path.as_os_str().as_encoded_bytes(), &[0], &entry.found.mode().to_le_bytes()]
                    .concat(),
            );
            match (&entry.body, content_at(&sqlite::log_of(path))) {
                (Body::File(file), log) if is_database(path) => {
                    let log = log.cloned().unwrap_or_default();
                    let committed =
                        || Sha256::digest(sqlite::committed(file.bytes(), &log.bytes())).into();
                    sum.update(
                        self.0.entry([file.digest(), log.digest()]).or_insert_with(committed),
                    );
                }
                (Body::File(file), _) => sum.update(file.digest()),
                (Body::Link(target), _) => {
                    sum.update([target.as_os_str().as_encoded_bytes(), &[0]].concat())
                }
                _ => {}
            }
        }
        sum.finalize().into()
    }
}

impl Picture {
    pub fn has_in_a_name(&self, word: &str) -> bool {
        self.entries.keys().any(|path| path.to_string_lossy().contains(word))
    }
}
