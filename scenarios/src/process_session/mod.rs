//! One process, from its launch to its end.

pub mod background_stop;
pub mod denied_approval;
pub mod natural_exit;
pub mod output_limit;
pub mod runner_kill_reconciliation;
pub mod sandbox;
mod service;
pub mod spawn_failure;
pub mod terminal_interaction;
pub mod timeout;

pub const SUITE: &str = "process-session";

/// The stories whose steps a real model can be expected to come to by itself.
pub static FOR_A_LIVE_MODEL: [&crate::prelude::Scenario; 2] =
    [&terminal_interaction::SCENARIO, &runner_kill_reconciliation::SCENARIO];
