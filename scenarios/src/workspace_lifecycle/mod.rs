//! A task's git worktrees, from their creation to their removal. Each scenario is a list of cases,
//! and each case has repositories of its own.

pub mod artifacts;
pub mod clean_removal;
pub mod containment;
pub mod contract;
pub mod crash;
pub mod crash_sweep;
pub mod create;
pub mod credentials;
pub mod damaged_record;
pub mod edited_record;
pub mod facts;
pub mod failure;
pub mod fencing;
pub mod foreign;
pub mod limits;
pub mod main_checkout;
pub mod partial;
pub mod policy;
pub mod records;
pub mod repeat;
mod rig;
pub mod session_worktree;
pub mod unfinished_work;
pub mod verify;

pub(crate) use rig::git;

pub const SUITE: &str = "workspace-lifecycle";

mod prelude {
    pub use runcert_harness::manifest::Capability;
    pub use runcert_harness::stage::{Scenario, Setup, Stage, Story};

    pub use super::contract::Verb::{self, Attach, Cleanup, Create, Get, List, Remove, Verify};
    pub use super::contract::{Code, Override, Request};
    pub use super::facts::{Concern, ExpectedEffect};
    pub use super::rig::{Rig, case, git};

    /// The repositories of most cases.
    pub const ONE: &[&str] = &["app"];
    pub const TWO: &[&str] = &["app", "web"];
}
