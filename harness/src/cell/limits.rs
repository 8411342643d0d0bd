//! Ends a scenario whose runner takes more than a cell gives, or whose disk is full.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{process, thread};

use nix::sys::statvfs::statvfs;
use walkdir::WalkDir;

use super::Layout;
use crate::evidence::Recorder;
use crate::evidence::facts::Spoiled;

const TOO_LARGE: &str = "the runner's files passed the limit of 4 GiB";
const DISK_FULL: &str =
    "the disk that holds the cells is full; make room, or set TMPDIR to another";
const ENTRY_LIMIT: usize = 1_000_000;
/// With less than this free, a write may have failed a moment ago.
const LEAST_FREE: u64 = 8 << 20;

/// The files are weighed this often; when they are many, less often, to keep to a twentieth of a core.
const PERIOD: Duration = Duration::from_millis(250);
const REST_PER_LOOK: u32 = 20;

/// Ends the cell at once. Nothing is judged, since the runner may have failed for want of room.
pub(crate) fn give_up(recorder: &Recorder, reason: String) -> ! {
    recorder.record(&Spoiled { reason });
    // This process is the cell's init.
    process::exit(0)
}

pub(crate) fn watch_disk(layout: Layout, recorder: Recorder) {
    thread::spawn(move || {
        let mut rest = PERIOD;
        loop {
            thread::sleep(rest);
            let began = Instant::now();
            check_room(&layout, &recorder);
            if let Some(reason) = overflow(&layout) {
                give_up(&recorder, reason);
            }
            rest = (began.elapsed() * REST_PER_LOOK).clamp(PERIOD, PERIOD * 8);
        }
    });
}

pub(crate) fn check_room(layout: &Layout, recorder: &Recorder) {
    if let Some(reason) = layout.writable().iter().find_map(|folder| lack_of_room(folder)) {
        give_up(recorder, reason.to_owned());
    }
}

fn overflow(layout: &Layout) -> Option<String> {
    let walks =
        layout.writable().into_iter().flat_map(|root| WalkDir::new(root).same_file_system(true));
    let mut size = 0;
    for (count, entry) in walks.flatten().enumerate() {
        size += entry.metadata().map_or(0, |found| found.blocks() * 512);
        if size >= Layout::SIZE_LIMIT {
            return Some(TOO_LARGE.to_owned());
        }
        if count >= ENTRY_LIMIT {
            return Some(format!("the runner made more than {ENTRY_LIMIT} files"));
        }
    }
    None
}

fn lack_of_room(folder: &Path) -> Option<&'static str> {
    let disk = statvfs(folder).ok()?;
    // A file system that sets no limit gives its total as zero.
    let no_space = disk.blocks() > 0 && disk.blocks_available() * disk.fragment_size() < LEAST_FREE;
    let no_inodes = disk.files() > 0 && disk.files_available() == 0;
    let is_the_cells_own = disk.blocks() * disk.fragment_size() == Layout::SIZE_LIMIT;
    (no_space || no_inodes).then_some(if is_the_cells_own { TOO_LARGE } else { DISK_FULL })
}
