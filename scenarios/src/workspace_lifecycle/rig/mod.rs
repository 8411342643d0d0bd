//! What the workspace stories act through.

mod calls;
mod folders;
pub mod git;
mod steps;
mod survey;
mod workers;

pub use calls::{SECRET_PLACEHOLDER, artifact, needed};
pub use folders::{Rig, case};
pub use workers::Worker;
