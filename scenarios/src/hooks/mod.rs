//! The probe as the command that the runner runs before each tool call.

pub mod allows;
pub mod blocks;
mod hook;
pub mod hook_crashes;
pub mod hook_hangs;

pub const SUITE: &str = "hooks";
