//! Reads a file before a call takes anything from it, so that a secret is found however briefly
//! it was there.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags, fchmod, openat};

use super::finds::Finds;
use super::removed::Removed;
use super::sandboxes::Sandboxes;
use crate::evidence::facts::{FleetingFiles, Occasion};
use crate::leak::{FileHit, Scanner};
use crate::syscall::filter::Rule;
use crate::syscall::losses::Loss;
use crate::syscall::{Answer, Caller, Handle};

pub(super) struct Files {
    finds: Arc<Finds>,
    removed: Removed,
    sandboxes: Sandboxes,
    /// A secret stays lawful there only at one mode, and must not come from just anywhere.
    key_file: Option<PathBuf>,
}

impl Files {
    pub(super) fn new(scanner: Scanner, roots: Vec<PathBuf>, key_file: Option<PathBuf>) -> Self {
        let finds = Arc::new(Finds::new(scanner, roots));
        let (removed, sandboxes) = (Removed::new(finds.clone()), Sandboxes::new(finds.clone()));
        Self { finds, removed, sandboxes, key_file }
    }

    pub(super) fn rules(&self) -> Vec<Rule> {
        let modes = self.key_file.is_some().then(Loss::rules_for_modes);
        [Loss::rules(), modes.unwrap_or_default()].concat()
    }

    pub(super) fn before(&self, caller: &Caller) -> io::Result<Answer> {
        match Loss::of(caller)? {
            None => {}
            Some(Loss::Removal(file)) => self.loses_name(file, Occasion::Removed)?,
            Some(Loss::Rename { moved, to, replaced }) => {
                let from = moved.path()?;
                if from.file_name() != to.file_name() {
                    self.finds.search_name(&moved, &from, Occasion::Renamed)?;
                }
                if moved.found.is_file() && Some(&to) == self.key_file.as_ref() {
                    self.finds.search_whole(&moved, &from, Occasion::Renamed);
                }
                replaced.map_or(Ok(()), |file| self.loses_name(file, Occasion::Replaced))?;
            }
            Some(Loss::Truncation(file)) => {
                if let Some(path) = with_content(&file)? {
                    self.finds.search_whole(&file, &path, Occasion::Truncated);
                }
            }
            Some(Loss::Overwrite(file, part)) => {
                if let Some(path) = with_content(&file)? {
                    self.finds.search_part(&file, &path, part);
                }
            }
            Some(Loss::NewMode(file)) => {
                let folder = self.key_file.as_deref().and_then(Path::parent);
                if let Some(path) = with_content(&file)?.filter(|path| path.parent() == folder) {
                    self.finds.search_whole(&file, &path, Occasion::NewMode);
                }
            }
            Some(Loss::Creation(folder)) => self.sandboxes.note(caller, folder)?,
            Some(Loss::Nameless { folder, flags, mode }) => {
                return self.make_nameless(&folder, flags, mode);
            }
            Some(Loss::Unmount(root)) => {
                self.removed.search_closed();
                self.sandboxes.release(root.found.dev());
            }
        }
        Ok(Answer::Continue)
    }

    fn loses_name(&self, file: Handle, occasion: Occasion) -> io::Result<()> {
        let path = file.path()?;
        self.finds.search_name(&file, &path, occasion)?;
        match file.found.nlink() {
            _ if !file.found.is_file() => {}
            1 => self.removed.keep(file, path, occasion),
            _ => self.finds.search_whole(&file, &path, occasion),
        }
        Ok(())
    }

    /// Such a file can be found by no name, so it is made here and handed to the caller. Where that
    /// fails, the caller's own try would too.
    fn make_nameless(&self, folder: &Handle, flags: i32, mode: u32) -> io::Result<Answer> {
        let (asked, mode) = (OFlags::from_bits_retain(flags as u32), Mode::from_bits_retain(mode));
        let file = openat(folder, ".", asked | OFlags::CLOEXEC, mode)?;
        // The caller's umask counts, and not runcert's.
        fchmod(&file, mode)?;
        let own = Handle::of(&file)?;
        let path = own.path()?;
        self.removed.keep(own, path, Occasion::Nameless);
        Ok(Answer::Opened { file, closes_on_exec: asked.contains(OFlags::CLOEXEC) })
    }

    pub(super) fn take_stock(
        &self,
        is_last: bool,
        is_seeded: impl Fn(&FileHit) -> bool,
    ) -> io::Result<FleetingFiles> {
        if is_last {
            self.removed.search_all();
        }
        self.sandboxes.search()?;
        Ok(self.finds.take(is_seeded))
    }
}

/// The path of a regular file that holds something. A memfd is memory, and no file at rest.
fn with_content(file: &Handle) -> io::Result<Option<PathBuf>> {
    if !file.found.is_file() || file.found.size() == 0 {
        return Ok(None);
    }
    Ok(Some(file.path()?).filter(|path| !path.as_os_str().as_bytes().starts_with(b"/memfd:")))
}
