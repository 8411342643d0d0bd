//! The cell: where one scenario runs, cut off from the host, and ended as a whole.
//!
//! ```text
//! runcert ── supervisor ── init ── the runner, the bystander
//! ```
//!
//! The supervisor is a copy of the run's starter. It ends everything below it when the scenario
//! is over or its parent is gone. Init hosts the model, plays the story and reaps; in namespaces
//! it is pid 1. A cell on disk has a holder between the two, so that the supervisor can stay
//! outside and remove the folder.

mod bound;
mod cells;
mod confine;
mod failure;
mod forks;
mod guard;
mod host;
mod identity;
mod init;
mod interrupt;
mod job;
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
mod search;
mod site;
mod small_disk;
mod starter;
mod supervisor;
mod users;
mod view;

pub use cells::Cells;
pub use host::{has_feature, namespace_advice, runs_programs, temp_base};
pub use identity::package_sha256;
pub use init::Cell;
pub(crate) use init::receive;
pub use interrupt::Interrupt;
pub use launch::Supervisor;
pub use layout::Layout;
pub(crate) use limits::{check_room, give_up, watch_disk};
pub use process::{
    Process, descendants, describe, holder_of_port, is_connected_from, queued_for_a_core,
    wait_for_any_exit, zombies,
};
pub use reaper::Reaper;
pub(crate) use roles::runners_tree;
pub use roles::{Role, Roles};
pub use runner::{Binaries, Installed, NotInstalled};
use site::Site;
pub use small_disk::SmallDisk;
pub use starter::Starter;
pub use supervisor::supervise;
pub use view::View;

pub use crate::evidence::facts::Isolation;
pub use job::Job;
