//! The search of a folder that a runner is writing to.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::content::{Content, Findings};
use super::scanner::{Hit, Scanner};
use super::{pack, sparse::SkipHoles};

/// How many bytes may come out of decompression, for one file and for one scan.
const FILE_EXPANSION_LIMIT: u64 = 1 << 30;
const SCAN_EXPANSION_LIMIT: u64 = 4 << 30;
const ENTRY_LIMIT: usize = 200_000;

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
    /// Where, if not in the file's own bytes: `file name`, `link target`, or layers such as `git object ID, gzip`.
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
            self.label(path, "file name", entry.file_name().as_bytes())?;
        }
        if entry.file_type().is_symlink() {
            return self.label(path, "link target", fs::read_link(path)?.as_os_str().as_bytes());
        }
        if !entry.file_type().is_file() {
            return Ok(());
        }
        let (metadata, Findings { hits, unread }) = match self.recall(entry) {
            Some(known) => known,
            None => {
                // The name may stand for a link or a FIFO by now.
                let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
                let file = File::options().read(true).custom_flags(flags).open(path)?;
                let metadata = file.metadata()?;
                if !metadata.is_file() {
                    return Ok(());
                }
                let findings = self.search(path, &file, &metadata)?;
                (metadata, findings)
            }
        };
        self.report.files += 1;
        self.report.bytes = self.report.bytes.saturating_add(metadata.len());
        self.record(path, &metadata, hits);
        unread.into_iter().for_each(|reason| self.unread(path, reason));
        Ok(())
    }

    fn identity(&self, metadata: &Metadata) -> Identity {
        Identity {
            needles: self.scanner.fingerprint(),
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

    fn search(&mut self, path: &Path, file: &File, metadata: &Metadata) -> io::Result<Findings> {
        let (version, allowance) =
            (Version::of(metadata), self.allowance.min(FILE_EXPANSION_LIMIT));
        let can_be_kept = version.is_settled() && allowance == FILE_EXPANSION_LIMIT;

        let (findings, left) = search_file(self.scanner, path, file, metadata, allowance)?;
        self.allowance -= allowance - left;
        if can_be_kept {
            self.cache.known.insert(self.identity(metadata), (version, findings.clone()));
        }
        Ok(findings)
    }

    fn label(&mut self, path: &Path, what: &str, text: &[u8]) -> io::Result<()> {
        let hits = self.scanner.scan(text);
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

impl Scanner {
    /// Searches an open regular file, and the containers in it. It needs no name.
    pub fn scan_file(&self, file: &File) -> io::Result<Findings> {
        Ok(search_file(self, Path::new(""), file, &file.metadata()?, FILE_EXPANSION_LIMIT)?.0)
    }
}

fn search_file(
    scanner: &Scanner,
    path: &Path,
    file: &File,
    metadata: &Metadata,
    allowance: u64,
) -> io::Result<(Findings, u64)> {
    let content = Content::new(scanner, allowance);
    content.search(&mut SkipHoles::new(file, metadata), &[]);
    let mut magic = [0; 4];
    file.read_at(&mut magic, 0)?;
    if &magic == b"PACK" {
        pack::search(file, &content);
    } else if let Some(id) = loose_object_id(path, magic) {
        content.search_loose_object(file, &id);
    }
    Ok(content.finish())
}

fn as_text(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

/// A loose object is a zlib stream in a folder named after its id's first byte, or in a temporary file on its way there.
fn loose_object_id(path: &Path, magic: [u8; 4]) -> Option<String> {
    if magic[0] & 0x8f != 8 || !u16::from_be_bytes([magic[0], magic[1]]).is_multiple_of(31) {
        return None;
    }
    let (folder, name) = (path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?);
    let id = format!("{folder}{name}");
    if folder.len() == 2
        && matches!(id.len(), 40 | 64)
        && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        return Some(id);
    }
    name.starts_with("tmp_obj").then(|| name.into())
}
