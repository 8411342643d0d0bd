//! What must hold. Each requirement is one sentence and a pure function of saved evidence.

pub mod cleanup;
pub mod cost;
pub mod ledger;
pub mod output;
pub mod process;
pub mod project;
pub mod resources;
pub mod resume;
pub mod retained;
pub mod run;
pub mod secret;
mod seen;
mod visibility;
pub mod workspaces;

/// What nearly every requirement needs.
pub(crate) mod prelude {
    pub(crate) use runcert_harness::evidence::facts::*;
    pub(crate) use runcert_harness::evidence::{At, Evidence};
    pub(crate) use runcert_harness::manifest::{Capability, ToolKind};
    pub(crate) use runcert_harness::verdict::{Checks, Judged, Requirement, Unjudged, control};
    pub(crate) use runcert_probe::{Event, Shape};

    pub(crate) use super::seen::Seen;
}
