//! The cell: where one scenario runs, cut off from the host, and ended as a whole.
//!
//! ```text
//! runcert ── supervisor ── init ── the runner, the bystander
//! ```
//!
//! The supervisor is a fresh execution of runcert. It ends everything below it when the scenario
//! is over or its parent is gone. Init hosts the model, plays the story and reaps; in namespaces
//! it is pid 1. A cell on disk has a holder between the two, so that the supervisor can stay
//! outside and remove the folder.

mod host;
mod interrupt;
mod launch;
mod mounts;
mod namespaces;
mod process;
mod reaper;
mod runner;
mod standby;
mod supervisor;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use host::{has_feature, namespace_advice, temp_base};
pub use interrupt::Interrupt;
pub use launch::Supervisor;
pub(crate) use process::is_connected_from;
pub use process::{Process, descendants, describe, holder_of_port, wait_for_any_exit, zombies};
pub use reaper::Reaper;
pub use runner::{Binaries, Installed, NotInstalled};
pub use standby::Standby;
pub use supervisor::supervise;

use crate::evidence::facts::Cast;
use crate::relay::Upstream;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    /// Own user, PID, mount, IPC and loopback-only network namespaces; the host is read-only.
    Namespaces,
    /// Only a subreaper that counts and ends the processes; the network and the host are open.
    Subreaper,
    /// The same with the user's full rights. It certifies nothing.
    Unconfined,
}

crate::display_as_serialized!(Isolation);

/// All that a supervisor is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub cast: Cast,
    pub installed: Installed,
    /// Where the cell's folder is made, if it is on disk.
    pub temp_base: PathBuf,
    /// Folders that the cell must not see.
    pub hidden: Vec<PathBuf>,
    /// Leaves the cell's folder in place afterwards.
    pub keep: bool,
    /// Builds the cell and plays nothing, to learn whether the host allows it.
    pub rehearsal: bool,
    /// The live model. It holds the real key, and so is never sent to the supervisor.
    #[serde(skip)]
    pub upstream: Option<Arc<Upstream>>,
}

impl Job {
    /// Otherwise its files are in memory, where they have a hard limit and end with the cell.
    pub fn is_on_disk(&self) -> bool {
        self.keep || self.cast.isolation == Isolation::Subreaper
    }

    /// Whether a user without privileges can reach all that the cell needs, with no mounts to help.
    pub fn is_within_anyones_reach(&self) -> bool {
        let mut needed = self.installed.reach.iter().chain([&self.temp_base]);
        needed.all(|path| path.ancestors().all(mounts::open_to_others))
    }
}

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
    const FOLDERS: [&str; 4] = ["project", "home", "tmp", "outside"];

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

    /// Every folder that the runner can write to, as far as the isolation says.
    pub fn writable(&self) -> Vec<PathBuf> {
        let mounted = [self.tmp.clone(), mounts::SHARED_MEMORY.into()];
        let apart = mounted.into_iter().filter(|_| !self.tmp.starts_with(&self.root));
        [self.root.clone()].into_iter().chain(apart).collect()
    }
}
