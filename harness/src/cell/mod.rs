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

mod confine;
mod failure;
mod guard;
mod host;
mod identity;
mod interrupt;
mod launch;
mod layout;
mod limits;
mod lookups;
mod mounts;
mod namespaces;
mod needs;
mod process;
mod reaper;
mod roles;
mod runner;
mod standby;
mod supervisor;
mod users;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use host::{has_feature, namespace_advice, runs_programs, temp_base};
pub use identity::package_sha256;
pub use interrupt::Interrupt;
pub use launch::Supervisor;
pub use layout::Layout;
pub(crate) use limits::{check_room, give_up, watch_disk};
pub use process::{
    Process, descendants, describe, holder_of_port, is_connected_from, wait_for_any_exit, zombies,
};
pub use reaper::Reaper;
pub use roles::{Role, Roles};
pub use runner::{Binaries, Installed, NotInstalled};
pub use standby::Standby;
pub use supervisor::{Cell, supervise};
pub use view::View;

use crate::evidence::facts::Cast;
use crate::relay::Upstream;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    /// Own user, PID, mount, IPC and loopback-only network namespaces.
    Namespaces,
    /// A subreaper counts and ends the processes, and Landlock and seccomp confine them.
    Subreaper,
    /// A subreaper alone: the runner has the user's full rights. It certifies nothing.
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
    /// Records each path that the runner looks for.
    pub lists_lookups: bool,
    /// For the one scenario that plays the steps which it is given.
    pub steps: Vec<serde_json::Value>,
    /// The live model. It holds the real key, and so is never sent to the supervisor.
    #[serde(skip)]
    pub upstream: Option<Arc<Upstream>>,
}

impl Job {
    /// Otherwise its files are in memory, where they have a hard limit and end with the cell.
    pub fn is_on_disk(&self) -> bool {
        self.keep || self.cast.isolation != Isolation::Namespaces
    }

    /// Whether a user without privileges can reach all that the cell needs, with no mounts to help.
    pub fn is_within_anyones_reach(&self) -> bool {
        self.installed.view.is_within_anyones_reach()
            && self.temp_base.ancestors().all(view::open_to_others)
    }
}
