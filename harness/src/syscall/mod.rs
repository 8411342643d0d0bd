//! Holds a program just before chosen system calls, by seccomp user notification. Unlike ptrace,
//! that leaves every exit status to the cell's one reaper.
//!
//! A process tree can have one listener only, so all who want a say share it, as [`Inspector`]s.

mod caller;
pub mod changes;
pub mod filter;
mod handle;
mod listener;
pub mod losses;
pub mod short_write;

pub(crate) use caller::below;
pub use caller::{Caller, File, Last};
pub use handle::{Handle, Inode};
pub use listener::{Answer, HeldThread, Inspector};
