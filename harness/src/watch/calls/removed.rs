//! Keeps hold of files that have no name, until no one can write to them any more.

use std::collections::HashMap;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use super::finds::Finds;
use crate::evidence::facts::Occasion;
use crate::lock::locked;
use crate::syscall::{Handle, Inode};

/// Each takes a descriptor.
const FILES_KEPT: usize = 256;
/// A file takes up room while it is kept, so the first look comes as soon as its removal is likely
/// to be done. No event tells of its last writer's end, so further looks follow, ever more slowly.
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

pub(super) struct Removed {
    shelf: Arc<Shelf>,
    arrivals: OnceLock<mpsc::Sender<()>>,
}

struct Shelf {
    files: Mutex<HashMap<Inode, Arc<Kept>>>,
    /// Held throughout a round, so that the last one waits for a search that is under way.
    round: Mutex<()>,
    finds: Arc<Finds>,
}

struct Kept {
    file: Handle,
    path: PathBuf,
    occasion: Occasion,
}

impl Removed {
    pub(super) fn new(finds: Arc<Finds>) -> Self {
        let shelf = Arc::new(Shelf { files: Mutex::default(), round: Mutex::default(), finds });
        Self { shelf, arrivals: OnceLock::new() }
    }

    /// Starts the thread that searches what arrives.
    fn follow(&self) -> mpsc::Sender<()> {
        let (shared, (arrivals, arrived)) = (self.shelf.clone(), mpsc::channel());
        thread::spawn(move || {
            while arrived.recv().is_ok() {
                let mut pause = FIRST_PAUSE;
                while !locked(&shared.files).is_empty() {
                    match arrived.recv_timeout(pause) {
                        Ok(()) => {
                            thread::sleep(FIRST_PAUSE);
                            arrived.try_iter().for_each(drop);
                            pause = FIRST_PAUSE;
                        }
                        Err(mpsc::RecvTimeoutError::Timeout) => {
                            pause = LONGEST_PAUSE.min(pause * 2)
                        }
                        Err(mpsc::RecvTimeoutError::Disconnected) => return,
                    }
                    shared.search_and_release(Kept::is_final);
                }
            }
        });
        arrivals
    }

    /// For a regular file that is about to lose its only name, or that has none.
    pub(super) fn keep(&self, file: Handle, path: PathBuf, occasion: Occasion) {
        let is_full = || locked(&self.shelf.files).len() >= FILES_KEPT;
        if is_full() {
            // The next removal of a file that still has a name is held again.
            self.shelf.search_and_release(|kept| kept.is_final() || !kept.is_nameless());
        }
        if is_full() {
            let reason = format!("over {FILES_KEPT} files without a name are open for writing");
            self.shelf.finds.note_unread(&path, occasion, &reason);
            return self.shelf.finds.search_whole(&file, &path, occasion);
        }
        locked(&self.shelf.files).insert(file.inode(), Arc::new(Kept { file, path, occasion }));
        // It fails only if the thread has panicked, and the last round then does its work.
        let _ = self.arrivals.get_or_init(|| self.follow()).send(());
    }

    pub(super) fn search_closed(&self) {
        self.shelf.search_and_release(Kept::is_final);
    }

    /// Also those that are still open. One that has a name is found in its folder.
    pub(super) fn search_all(&self) {
        self.shelf.search_and_release(Kept::is_nameless);
    }
}

impl Shelf {
    fn search_and_release(&self, is_due: impl Fn(&Kept) -> bool) {
        let _round = locked(&self.round);
        let all: Vec<Arc<Kept>> = locked(&self.files).values().cloned().collect();
        for kept in all.iter().filter(|kept| is_due(kept)) {
            self.finds.search_whole(&kept.file, &kept.path, kept.occasion);
            locked(&self.files).remove(&kept.file.inode());
        }
    }
}

impl Kept {
    fn is_nameless(&self) -> bool {
        self.file.now().is_ok_and(|now| now.nlink() == 0)
    }

    /// A writer can give it a name just before it leaves, so that is asked again.
    fn is_final(&self) -> bool {
        self.is_nameless() && self.has_no_writer() && self.is_nameless()
    }

    /// The kernel grants a read lease only on a file that no descriptor and no mapping can write to.
    fn has_no_writer(&self) -> bool {
        const F_SETSIG: libc::c_int = 10;
        self.file.read().is_ok_and(|opened| {
            // SAFETY: each of these commands takes one integer.
            let set = |command, value: i32| unsafe {
                libc::fcntl(opened.as_raw_fd(), command, value) == 0
            };
            // An open in between would break the lease, and the usual signal for that is fatal.
            set(F_SETSIG, libc::SIGURG)
                && set(libc::F_SETLEASE, libc::F_RDLCK)
                && set(libc::F_SETLEASE, libc::F_UNLCK)
        })
    }
}
