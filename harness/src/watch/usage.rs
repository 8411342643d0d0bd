//! What a runner holds: memory, descriptors, zombies and temp files.

use std::io::ErrorKind;
use std::path::Path;

use procfs::process::{FDInfo, FDTarget};
use walkdir::WalkDir;

use crate::cell::{Layout, Process, zombies};
use crate::coordinator::Story;
use crate::evidence::facts::{TempFolder, Usage};

/// What the runner holds now.
pub fn usage(runner: Option<&Process>, tmp: &Path) -> Story<Usage> {
    let runner = runner.filter(|runner| runner.is_alive());
    let runner =
        runner.and_then(|runner| procfs::process::Process::new(runner.pid().as_raw()).ok());
    let open: Option<Vec<FDInfo>> =
        runner.as_ref().and_then(|runner| Some(runner.fd().ok()?.flatten().collect()));
    let is_pty = |fd: &&FDInfo| matches!(&fd.target, FDTarget::Path(path) if path.ends_with("ptmx") || path.starts_with("/dev/pts"));
    Ok(Usage {
        peak_memory_kib: runner.and_then(|runner| runner.status().ok()?.vmhwm),
        tree_growth_kib: None,
        zombies: zombies()? as u64,
        descriptors: open.as_ref().map(|open| open.len() as u64),
        ptys: open.as_ref().map(|open| open.iter().filter(is_pty).count() as u64),
        temp_files: WalkDir::new(tmp).same_file_system(true).into_iter().count() as u64,
    })
}

/// Without namespaces, a cell has no `/dev/shm`.
pub fn temp_folder(layout: &Layout) -> TempFolder {
    let mut folders = layout.writable();
    folders.retain(|folder| *folder != layout.root && *folder != layout.tmp);
    folders.push(layout.tmp.clone());
    let (mut weighed, mut latest) =
        (TempFolder { entries: 0, bytes: 0, newest: None, unread: None }, None);
    for entry in
        folders.iter().flat_map(|one| WalkDir::new(one).min_depth(1).same_file_system(true))
    {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Ok((found, entry)) => {
                weighed.entries += 1;
                weighed.bytes =
                    weighed.bytes.saturating_add(if found.is_file() { found.len() } else { 0 });
                if found.modified().ok() > latest {
                    latest = found.modified().ok();
                    weighed.newest = Some(entry.path().display().to_string());
                }
            }
            Err(error) if error.io_error().is_some_and(|why| why.kind() == ErrorKind::NotFound) => {
            }
            Err(error) => weighed.unread = Some(error.to_string()),
        }
    }
    weighed
}
