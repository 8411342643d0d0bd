//! Keeps hold of the file systems in memory that a runner's own sandbox mounts, which no scan of
//! the cell's folders enters and which vanish with the sandbox.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fs, io};

use nix::sys::statfs::{TMPFS_MAGIC, fstatfs};

use super::finds::Finds;
use crate::cell::descendants;
use crate::evidence::facts::Occasion;
use crate::leak::{FileHit, TreeScan};
use crate::lock::locked;
use crate::syscall::{Caller, Handle};

/// Each takes a descriptor. Beyond this many, those of sandboxes that have ended are let go at once.
const MOUNTS_KEPT: usize = 64;

pub(super) struct Sandboxes {
    /// The devices of the cell's own mounts.
    own: OnceLock<HashSet<u64>>,
    mounts: Mutex<HashMap<u64, Mount>>,
    finds: Arc<Finds>,
}

struct Mount {
    root: Handle,
    /// As the sandbox knows it.
    path: PathBuf,
    /// The mount namespaces from which a file was made in it.
    namespaces: HashSet<PathBuf>,
}

impl Sandboxes {
    pub(super) fn new(finds: Arc<Finds>) -> Self {
        Self { own: OnceLock::new(), mounts: Mutex::default(), finds }
    }

    /// The caller is about to make a file in `folder`.
    pub(super) fn note(&self, caller: &Caller, folder: Handle) -> io::Result<()> {
        let device = folder.found.dev();
        if self.own.get_or_init(own_devices).contains(&device)
            || fstatfs(&folder)?.filesystem_type() != TMPFS_MAGIC
        {
            return Ok(());
        }
        let namespace = fs::read_link(caller.in_proc("ns/mnt"))?;
        if namespace == fs::read_link("/proc/self/ns/mnt")? {
            return Ok(());
        }
        if locked(&self.mounts).len() >= MOUNTS_KEPT {
            self.search()?;
        }
        // A sandbox moves its mounts while it is set up, so the latest path is the best.
        let root = top_of(folder)?;
        let (path, mut mounts) = (root.path()?, locked(&self.mounts));
        let mut namespaces =
            mounts.remove(&device).map(|known| known.namespaces).unwrap_or_default();
        namespaces.insert(namespace);
        mounts.insert(device, Mount { root, path, namespaces });
        Ok(())
    }

    /// Searches each, and lets go of those whose sandbox had ended before.
    pub(super) fn search(&self) -> io::Result<()> {
        let mut mounts = locked(&self.mounts);
        if mounts.is_empty() {
            return Ok(());
        }
        let of_process = |pid: i32| fs::read_link(format!("/proc/{pid}/ns/mnt")).ok();
        let living: HashSet<PathBuf> =
            descendants()?.iter().filter_map(|process| of_process(process.pid)).collect();
        mounts.values().for_each(|mount| self.search_one(mount));
        mounts.retain(|_, mount| !mount.namespaces.is_disjoint(&living));
        Ok(())
    }

    /// A hold on a file system would make its unmounting fail.
    pub(super) fn release(&self, device: u64) {
        if let Some(mount) = locked(&self.mounts).remove(&device) {
            self.search_one(&mount);
        }
    }

    fn search_one(&self, Mount { root, path, .. }: &Mount) {
        let route = root.route();
        let named = |found: &Path| path.join(found.strip_prefix(&route).unwrap_or(found));
        let report = TreeScan::default().scan(&self.finds.scanner, &route.join("."));
        for FileHit { path, mode, inside, hit } in report.hits {
            self.finds.keep(&named(&path), mode, [(inside, hit)], Occasion::InSandbox);
        }
        for unread in report.unread {
            self.finds.note_unread(&named(&unread.path), Occasion::InSandbox, &unread.reason);
        }
    }
}

fn own_devices() -> HashSet<u64> {
    let mounts = procfs::process::Process::myself().and_then(|own| own.mountinfo());
    let devices = mounts.into_iter().flatten().filter_map(|mount| {
        let (major, minor) = mount.majmin.split_once(':')?;
        Some(libc::makedev(major.parse().ok()?, minor.parse().ok()?))
    });
    devices.collect()
}

/// The highest folder above it that lies in the same file system.
fn top_of(mut folder: Handle) -> io::Result<Handle> {
    loop {
        let above = Handle::open(&folder.route().join(".."))?;
        if above.found.dev() != folder.found.dev() || above.inode() == folder.inode() {
            return Ok(folder);
        }
        folder = above;
    }
}
