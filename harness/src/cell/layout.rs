//! Where a cell's own folders are.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::{fs, io};

/// The cell's writable folders, as seen from inside.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Holds the project, HOME, and whatever else a scenario makes.
    pub root: PathBuf,
    /// What the runner knows as its temp folder.
    pub tmp: PathBuf,
    project: PathBuf,
}

impl Layout {
    /// The most that all of them together may hold, and the size of each that is in memory.
    pub const SIZE_LIMIT: u64 = 4 << 30;
    /// With namespaces, the cell has its own of these.
    pub(super) const SCRATCH: [&str; 2] = ["/tmp", "/dev/shm"];
    pub(super) const FOLDERS: [&str; 4] = [Self::PLAIN_PROJECT, "home", "tmp", "outside"];
    pub const PLAIN_PROJECT: &str = "project";

    pub fn new(root: PathBuf, tmp: PathBuf) -> Self {
        Self { project: root.join(Self::PLAIN_PROJECT), root, tmp }
    }

    pub fn project(&self) -> PathBuf {
        self.project.clone()
    }

    /// A link keeps the old name, so that the project of a kept cell is always in one place.
    pub(crate) fn rename_project(&mut self, name: &str) -> io::Result<()> {
        let old = std::mem::replace(&mut self.project, self.root.join(name));
        if old == self.project {
            return Ok(());
        }
        fs::rename(&old, &self.project).and_then(|()| symlink(name, old))
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// Writable, but neither the project nor a temp folder: a sandbox should refuse it.
    pub fn outside(&self) -> PathBuf {
        self.root.join("outside")
    }

    /// A path from a manifest: `~/PATH` lies in HOME, and any other relative one in the project.
    pub fn resolve(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/")
            .map_or_else(|| self.project().join(path), |rest| self.home().join(rest))
    }

    /// Every folder that the runner can write to, as far as the isolation says.
    pub fn writable(&self) -> Vec<PathBuf> {
        let mounted = Self::SCRATCH.map(PathBuf::from);
        let apart = mounted.into_iter().filter(|_| !self.tmp.starts_with(&self.root));
        [self.root.clone()].into_iter().chain(apart).collect()
    }
}
