//! The search of a folder that a runner is writing to.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
use rustix::fs::{lgetxattr, llistxattr, llistxattr_query};
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::content::{Content, EXPANSION_LIMIT, Findings};
use super::scanner::Scanner;
use super::search::Hit;

/// How many bytes may come out of the containers under one root.
const SCAN_EXPANSION_LIMIT: u64 = 4 << 30;
const ENTRY_LIMIT: usize = 200_000;
/// The kernel's limit on a value, and on the list of names.
const ATTRIBUTE_LIMIT: usize = 64 << 10;

/// What a folder holds now.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeReport {
    /// The number of regular files covered, and the sum of their sizes.
    pub files: u64,
    pub bytes: u64,
    pub hits: Vec<FileHit>,
    pub unread: Vec<Unread>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileHit {
    /// Begins with the root. Always valid UTF-8, so that it can be saved as JSON.
    pub path: PathBuf,
    /// The permission bits.
    pub mode: u32,
    /// Where, if not in the file's own bytes: `file name`, `link target`, `extended attribute`, or layers such as `git object, gzip`.
    pub inside: Option<String>,
    pub hit: Hit,
}

/// Something that could hold a needle and was not searched to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unread {
    pub path: PathBuf,
    pub reason: String,
}

/// Scans folders again and again, reading only the files that have changed.
#[derive(Debug, Default)]
pub struct TreeScan {
    known: HashMap<Identity, (Version, Findings)>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Identity {
    needles: u64,
    device: u64,
    inode: u64,
}

#[derive(Debug, PartialEq, Eq)]
struct Version {
    size: u64,
    changed: SystemTime,
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        Self { size: metadata.len(), changed: UNIX_EPOCH + changed }
    }

    /// Whether any further write must change the version. Until the file system's clock has ticked, one might not.
    fn is_settled(&self) -> bool {
        let in_whole_seconds =
            self.changed.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = Duration::from_millis(if in_whole_seconds { 2000 } else { 50 });
        self.changed.elapsed().is_ok_and(|age| age > tick)
    }
}

impl TreeScan {
    /// Reports every hit under `root`, whether it is new or not. What is mounted below it is left out.
    pub fn scan(&mut self, scanner: &Scanner, root: &Path) -> TreeReport {
        let mut pass = Pass {
            has_memory: !self.known.is_empty(),
            cache: self,
            scanner,
            allowance: SCAN_EXPANSION_LIMIT,
            report: TreeReport::default(),
        };
        let mut walk =
            WalkDir::new(root).follow_root_links(false).same_file_system(true).into_iter();
        for entry in walk.by_ref().take(ENTRY_LIMIT) {
            match entry {
                Ok(entry) => {
                    pass.visit(&entry).unwrap_or_else(|error| pass.failed(entry.path(), &error))
                }
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    pass.failed(
                        &path,
                        &error
                            .into_io_error()
                            .unwrap_or_else(|| io::Error::other("a loop of folders")),
                    );
                }
            }
        }
        if walk.next().is_some() {
            pass.unread(root, format!("more than {ENTRY_LIMIT} entries"));
        }
        let mut report = pass.report;
        report.hits.sort_by(|a, b| a.path.cmp(&b.path));
        report.unread.sort_by(|a, b| a.path.cmp(&b.path));
        report
    }
}

/// What a folder lists as a plain file may be a FIFO by now, or have a device mounted over it, as in
/// a sandbox's `/dev`.
fn open_if_plain(path: &Path) -> io::Result<Option<(File, Metadata)>> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
    let holds_nothing = |found: Metadata| !found.is_file() && !found.is_symlink();
    let file = match File::options().read(true).custom_flags(flags).open(path) {
        Err(_) if fs::symlink_metadata(path).is_ok_and(holds_nothing) => return Ok(None),
        opened => opened?,
    };
    let metadata = file.metadata()?;
    Ok(metadata.is_file().then_some((file, metadata)))
}

/// A file that a sandbox is shown by a mount is no copy. Its device would not tell: on an overlay,
/// each file's differs from its folder's.
fn is_mounted(path: &Path) -> bool {
    statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
        .is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

struct Pass<'a> {
    cache: &'a mut TreeScan,
    /// In a first scan, looking a file up would only cost a system call.
    has_memory: bool,
    scanner: &'a Scanner,
    allowance: u64,
    report: TreeReport,
}

impl Pass<'_> {
    fn visit(&mut self, entry: &DirEntry) -> io::Result<()> {
        let path = entry.path();
        if entry.depth() > 0 {
            self.label(path, "file name", self.scanner.scan(entry.file_name().as_bytes()))?;
        }
        for attribute in attributes(path) {
            let Findings { hits, unread } = self.scanner.scan_content(&attribute);
            self.label(path, "extended attribute", hits.into_iter().map(|(_, hit)| hit).collect())?;
            unread.into_iter().for_each(|reason| self.unread(path, reason));
        }
        if entry.file_type().is_symlink() {
            let hits = self.scanner.scan(fs::read_link(path)?.as_os_str().as_bytes());
            return self.label(path, "link target", hits);
        }
        if !entry.file_type().is_file() {
            return Ok(());
        }
        let (metadata, Findings { hits, unread }) = match self.recall(entry) {
            Some(known) => known,
            None => {
                let Some((file, metadata)) = open_if_plain(path)? else { return Ok(()) };
                let findings = self.search(&file, &metadata)?;
                (metadata, findings)
            }
        };
        let is_clean = hits.is_empty() && unread.is_none();
        if !is_clean && entry.depth() > 0 && is_mounted(path) {
            return Ok(());
        }
        self.report.files += 1;
        self.report.bytes = self.report.bytes.saturating_add(metadata.len());
        self.record(path, &metadata, hits);
        unread.into_iter().for_each(|reason| self.unread(path, reason));
        Ok(())
    }

    fn identity(&self, metadata: &Metadata) -> Identity {
        Identity {
            needles: self.scanner.0.fingerprint,
            device: metadata.dev(),
            inode: metadata.ino(),
        }
    }

    /// What the file held last time, if it has not changed since.
    fn recall(&self, entry: &DirEntry) -> Option<(Metadata, Findings)> {
        let metadata = self.has_memory.then(|| entry.metadata().ok())??;
        let (version, findings) = self.cache.known.get(&self.identity(&metadata))?;
        (*version == Version::of(&metadata)).then(|| (metadata, findings.clone()))
    }

    fn search(&mut self, file: &File, metadata: &Metadata) -> io::Result<Findings> {
        let (version, allowance) = (Version::of(metadata), self.allowance.min(EXPANSION_LIMIT));
        let can_be_kept = version.is_settled() && allowance == EXPANSION_LIMIT;

        let content = Content::new(&self.scanner.0, allowance);
        content.search_file(file, metadata)?;
        let (findings, left) = content.finish();
        self.allowance -= allowance - left;
        if can_be_kept {
            self.cache.known.insert(self.identity(metadata), (version, findings.clone()));
        }
        Ok(findings)
    }

    fn label(&mut self, path: &Path, what: &str, hits: Vec<Hit>) -> io::Result<()> {
        if !hits.is_empty() {
            let hits = hits.into_iter().map(|hit| (Some(what.into()), hit));
            self.record(path, &fs::symlink_metadata(path)?, hits.collect());
        }
        Ok(())
    }

    fn record(&mut self, path: &Path, metadata: &Metadata, hits: Vec<(Option<String>, Hit)>) {
        let mode = metadata.mode() & 0o7777;
        self.report.hits.extend(hits.into_iter().map(|(inside, hit)| FileHit {
            path: as_text(path),
            mode,
            inside,
            hit,
        }));
    }

    /// What has vanished since it was listed holds nothing.
    fn failed(&mut self, path: &Path, error: &io::Error) {
        if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            self.unread(path, error.to_string());
        }
    }

    fn unread(&mut self, path: &Path, reason: String) {
        self.report.unread.push(Unread { path: as_text(path), reason });
    }
}

fn as_text(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

/// The names and values of the extended attributes. A file system may have none at all.
fn attributes(path: &Path) -> Vec<Vec<u8>> {
    if llistxattr_query(path).unwrap_or(0) == 0 {
        return Vec::new();
    }
    let mut buffer = vec![0; ATTRIBUTE_LIMIT];
    let length = llistxattr(path, &mut buffer[..]).unwrap_or(0);
    let names = buffer[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty());
    let mut found: Vec<_> = names.map(<[u8]>::to_vec).collect();
    for name in found.clone() {
        let length = lgetxattr(path, name, &mut buffer[..]).unwrap_or(0);
        found.push(buffer[..length].to_vec());
    }
    found
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn what_cannot_be_opened_is_an_error_only_if_it_may_hold_something() {
        let folder = tempfile::tempdir().unwrap();
        let [socket, file] = ["socket", "file"].map(|name| folder.path().join(name));
        let _listener = UnixListener::bind(&socket).unwrap();
        assert!(open_if_plain(&socket).unwrap().is_none());
        assert!(open_if_plain(&file).is_err());
        fs::write(&file, "text").unwrap();
        assert_eq!(open_if_plain(&file).unwrap().unwrap().1.len(), 4);
    }
}
