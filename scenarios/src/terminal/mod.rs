//! runcert is the person at the runner's terminal.

pub mod control_text;
pub mod hang_up;
pub mod interrupt;
pub mod quit;
pub mod sigterm;
pub mod turn;

pub const SUITE: &str = "terminal";
