//! Cleanup that takes all that an operation owns, and nothing else.

mod replacements;
mod rig;

pub mod ceiling;
pub mod concurrent;
pub mod crash_sweep;
pub mod damaged_registry;
pub mod dead_holder;
pub mod discovery;
pub mod every_kind;
pub mod evidence;
pub mod facts;
pub mod failed_release;
pub mod forensics;
pub mod live_holder;
pub mod not_its_own;
pub mod pid_reuse;
pub mod private_files;
pub mod register;
pub mod running_operation;
pub mod second_pass;
pub mod staging_guard;
pub mod sweep;
pub mod wire;

use crate::prelude::*;

pub const SUITE: &str = "resource-reconciliation";

const fn scenario(
    name: &'static str,
    summary: &'static str,
    story: fn(&mut Stage) -> Story,
) -> Scenario {
    Scenario {
        suite: SUITE,
        name,
        summary,
        needs: &[Capability::Resources],
        setup: Setup::USUAL,
        story,
    }
}

/// What nearly every story of this suite needs.
mod prelude {
    pub use std::fs;
    pub use std::path::{Path, PathBuf};
    pub use std::slice::from_ref;

    pub use runcert_harness::manifest::ResourceKind as Kind;
    pub use runcert_harness::provider::{Fault, Rule, Side};
    pub use runcert_harness::stage::{Scenario, Stage, Story};

    pub use super::facts::{Answer, Fate, Thing, Topic};
    pub use super::rig::{
        Request, Rig, folder, identities, inventory, owned, path_to, show, write,
    };
    pub use super::wire::{Ceilings, Record, Register, Status};
}
