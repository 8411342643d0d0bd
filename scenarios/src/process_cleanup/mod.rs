//! What is left of a process tree, by how it ends.

pub mod held_pipe;
pub mod idle;
pub mod launcher_chain;
pub mod launcher_sigkill;
pub mod many_launches;
pub mod runner_sighup;
pub mod runner_sigint;
pub mod runner_sigkill;
pub mod runner_sigterm;
pub mod soak;
pub mod terminate;
pub mod timeout;
mod tree;
pub mod turn_end;

pub const SUITE: &str = "process-cleanup";
