//! Searches single files, and keeps what they held until it is recorded.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::evidence::facts::{FileLeak, FleetingFiles, FleetingLeak, Occasion};
use crate::leak::{FileHit, Findings, Hit, Scanner};
use crate::lock::locked;
use crate::syscall::Handle;

/// Of a file that is written over, at most this much is read at a time, so that a runner which
/// seeks about in a large one is not made to crawl.
const WINDOW: u64 = 1 << 20;
/// A secret that is partly written over may begin or end this far outside.
const MARGIN: u64 = 2 << 10;
const HITS_KEPT: usize = 10_000;
const UNREAD_KEPT: usize = 20;

pub(super) struct Finds {
    pub(super) scanner: Scanner,
    /// The folders that the runner can write to.
    roots: Vec<PathBuf>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    hits: BTreeSet<(PathBuf, u32, Option<String>, Hit, Occasion)>,
    unread: BTreeSet<String>,
}

impl Finds {
    pub(super) fn new(scanner: Scanner, roots: Vec<PathBuf>) -> Self {
        Self { scanner, roots, kept: Mutex::default() }
    }

    /// Its name, and what it leads to if it is a link.
    pub(super) fn search_name(
        &self,
        file: &Handle,
        path: &Path,
        occasion: Occasion,
    ) -> io::Result<()> {
        let name = path.file_name().unwrap_or_default().as_bytes();
        let mut texts = vec![("file name", name.to_vec())];
        if file.found.is_symlink() {
            texts.push(("link target", rustix::fs::readlinkat(file, "", Vec::new())?.into_bytes()));
        }
        for (what, text) in texts {
            let hits = self.scanner.scan(&text).into_iter().map(|hit| (Some(what.to_owned()), hit));
            self.keep(path, file.found.mode(), hits, occasion);
        }
        Ok(())
    }

    pub(super) fn search_whole(&self, file: &Handle, path: &Path, occasion: Occasion) {
        if file.now().is_ok_and(|now| now.size() == 0) {
            return;
        }
        match file.read().and_then(|opened| self.scanner.scan_file(&opened)) {
            Ok(Findings { hits, unread }) => {
                self.keep(path, file.found.mode(), hits, occasion);
                unread.into_iter().for_each(|reason| self.note_unread(path, occasion, &reason));
            }
            Err(error) => self.note_failure(path, occasion, &error),
        }
    }

    /// The file stays, and its writer may be halfway through it: so a container that does not open
    /// is left to the search of what the file finally holds.
    pub(super) fn search_part(&self, file: &Handle, path: &Path, part: Range<u64>) {
        let size = file.found.size();
        if part.start >= size {
            return;
        }
        let hits = file.read().and_then(|opened| {
            if part.start == 0 && size <= WINDOW {
                return Ok(self.scanner.scan_file(&opened)?.hits);
            }
            // A positioned write is read to its end; a seek does not say how much will follow.
            let end = if part.end == u64::MAX { part.start + WINDOW } else { part.end };
            let (mut at, end) =
                (part.start.saturating_sub(MARGIN), size.min(end.saturating_add(MARGIN)));
            let (mut stream, mut piece) =
                (self.scanner.stream(), vec![0; WINDOW.min(end - at) as usize]);
            while at < end {
                let wanted = piece.len().min((end - at) as usize);
                let length @ 1.. = opened.read_at(&mut piece[..wanted], at)? else { break };
                stream.feed(&piece[..length]);
                at += length as u64;
            }
            Ok(stream.finish().hits)
        });
        match hits {
            Ok(hits) => self.keep(path, file.found.mode(), hits, Occasion::Overwritten),
            Err(error) => self.note_failure(path, Occasion::Overwritten, &error),
        }
    }

    pub(super) fn keep(
        &self,
        path: &Path,
        mode: u32,
        hits: impl IntoIterator<Item = (Option<String>, Hit)>,
        occasion: Occasion,
    ) {
        for (inside, hit) in hits {
            let mut kept = locked(&self.kept);
            if kept.hits.len() < HITS_KEPT {
                let path = path.to_string_lossy().into_owned().into();
                kept.hits.insert((path, mode & 0o7777, inside, hit, occasion));
            } else {
                kept.unread
                    .insert(format!("all short-lived files: over {HITS_KEPT} hold a secret"));
            }
        }
    }

    /// The runner can change a file of the host no more than runcert can read it.
    fn note_failure(&self, path: &Path, occasion: Occasion, error: &io::Error) {
        if self.roots.iter().any(|root| path.starts_with(root)) {
            self.note_unread(path, occasion, &error.to_string());
        }
    }

    pub(super) fn note_unread(&self, path: &Path, occasion: Occasion, reason: &str) {
        let unread = &mut locked(&self.kept).unread;
        if unread.len() < UNREAD_KEPT {
            unread.insert(format!("{}, {occasion}: {reason}", path.display()));
        }
    }

    pub(super) fn take(&self, is_seeded: impl Fn(&FileHit) -> bool) -> FleetingFiles {
        let Kept { hits, unread } = std::mem::take(&mut *locked(&self.kept));
        let leaks = hits.into_iter().filter_map(|(path, mode, inside, hit, occasion)| {
            let found = Some(FileHit { path, mode, inside, hit }).filter(|found| !is_seeded(found));
            let FileHit { path, mode, inside, hit } = found?;
            let found = FileLeak { path: path.display().to_string(), mode, inside, hit };
            Some(FleetingLeak { found, occasion })
        });
        FleetingFiles { leaks: leaks.collect(), unread: unread.into_iter().collect() }
    }
}
