//! Where a cell's own folders are.

use std::path::PathBuf;

/// The cell's writable folders, as seen from inside.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Holds the project, HOME, and whatever else a scenario makes.
    pub root: PathBuf,
    /// What the runner knows as its temp folder.
    pub tmp: PathBuf,
}

impl Layout {
    /// The most that all of them together may hold, and the size of each that is in memory.
    pub const SIZE_LIMIT: u64 = 4 << 30;
    /// With namespaces, the cell has its own of these.
    pub(super) const SCRATCH: [&str; 2] = ["/tmp", "/dev/shm"];
    pub(super) const FOLDERS: [&str; 4] = ["project", "home", "tmp", "outside"];

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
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
