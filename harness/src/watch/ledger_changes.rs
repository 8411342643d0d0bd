//! Wakes the story whenever anything in the ledger changes.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, InotifyEvent, WatchDescriptor};
use walkdir::WalkDir;

use crate::coordinator::{Event, Events};

const CHANGES: AddWatchFlags = AddWatchFlags::IN_CREATE
    .union(AddWatchFlags::IN_MODIFY)
    .union(AddWatchFlags::IN_MOVED_TO)
    .union(AddWatchFlags::IN_DELETE);

/// The kernel takes some 10 ms to close one. Drop it early, and its own thread does the waiting.
pub(super) struct LedgerChanges {
    inotify: Arc<Inotify>,
    root: WatchDescriptor,
}

impl LedgerChanges {
    pub(super) fn start(folder: &Path, events: Events) -> io::Result<Self> {
        let inotify = Arc::new(Inotify::init(InitFlags::IN_CLOEXEC)?);
        let root = inotify.add_watch(folder, CHANGES)?;
        let (shared, folder) = (inotify.clone(), folder.to_owned());
        let is_the_end = move |event: &InotifyEvent| {
            event.wd == root && event.mask.contains(AddWatchFlags::IN_IGNORED)
        };
        thread::spawn(move || {
            watch_all_below(&shared, &folder);
            while let Ok(changes) = shared.read_events()
                && !changes.iter().any(is_the_end)
            {
                if changes.iter().any(|event| event.mask.contains(AddWatchFlags::IN_ISDIR)) {
                    watch_all_below(&shared, &folder);
                }
                events.send(Event::LedgerChange);
            }
        });
        Ok(Self { inotify, root })
    }
}

impl Drop for LedgerChanges {
    fn drop(&mut self) {
        // It fails only if the folder is gone, which has ended the thread too.
        let _ = self.inotify.rm_watch(self.root);
    }
}

fn watch_all_below(inotify: &Inotify, root: &Path) {
    let entries = WalkDir::new(root).into_iter().flatten();
    for folder in entries.filter(|entry| entry.file_type().is_dir()) {
        // A folder that cannot be watched is still looked at now and then.
        let _ = inotify.add_watch(folder.path(), CHANGES);
    }
}
