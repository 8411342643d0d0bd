//! Child agents, whose model the script plays too.

mod child;
pub mod child_fails;
pub mod interrupt;
pub mod result;
pub mod rules;
pub mod runner_kill;

pub const SUITE: &str = "subagents";
