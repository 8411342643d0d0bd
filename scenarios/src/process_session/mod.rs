//! One process, from its launch to its end.

pub mod background_stop;
pub mod denied_approval;
pub mod fate;
pub mod natural_exit;
pub mod output_limit;
pub mod runner_kill_reconciliation;
pub mod sandbox;
pub mod service;
pub mod spawn_failure;
pub mod terminal_interaction;
pub mod timeout;

pub const SUITE: &str = "process-session";
