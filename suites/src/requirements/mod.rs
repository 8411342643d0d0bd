//! What must hold. Each requirement is one sentence and a pure function of saved evidence.

pub mod acp;
mod arrival;
pub mod cleanup;
mod contrast;
pub mod cost;
pub mod edits;
pub mod faults;
mod fleeting;
pub mod footprint;
mod git;
mod history;
pub mod hooks;
pub mod ledger;
pub mod mcp;
mod measurement;
pub mod model;
mod notices;
pub mod output;
pub mod permissions;
pub mod process;
pub mod project;
pub mod receipts;
pub mod resources;
pub mod resume;
pub mod retained;
pub mod run;
pub mod secret;
mod sequels;
pub mod streams;
pub mod subagents;
mod survival;
pub mod terminal;
#[cfg(test)]
mod tests;
pub mod texts;
mod tool_results;
mod tries;
mod visibility;
mod withdrawal;
pub mod workspaces;

/// What nearly every requirement needs.
pub(crate) mod prelude {
    pub(crate) use runcert_harness::evidence::facts::*;
    pub(crate) use runcert_harness::evidence::{At, Evidence};
    pub(crate) use runcert_harness::manifest::{Capability, ToolKind};
    pub(crate) use runcert_harness::verdict::{
        Breach, Checks, Held, Judged, Requirement, Unjudged, Witness, control, each, witnessed,
        witnessed_if_due,
    };
    pub(crate) use runcert_probe::{Event, Mode, Shape};

    pub(crate) use super::history::{History, earliest_in, latest_before};
    pub(super) use super::sequels::Sequels;
}
