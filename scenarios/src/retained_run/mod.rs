//! Runs that live at the provider and outlast the runner.

pub mod admission;
pub mod cancel_outcomes;
pub mod cancel_repeat;
pub mod changed_material;
pub mod continuation;
pub mod contract;
pub mod cost;
pub mod crash_sweep;
pub mod event_progress;
pub mod event_replay;
pub mod facts;
mod faults;
pub mod journal;
pub mod kill;
pub mod look_alike;
pub mod lost_reply;
pub mod no_terminal;
mod prelude;
pub mod question;
pub mod records;
pub mod recovery;
mod requests;
mod rig;
mod runs;
pub mod teardown;
pub mod terminal;
pub mod write_failure;

pub const SUITE: &str = "retained-run";
