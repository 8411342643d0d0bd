//! What the workspace stories act through.

mod calls;
pub mod git;
mod site;
mod steps;
mod survey;
mod workers;

pub use calls::{SECRET_PLACEHOLDER, artifact, needed};
pub use site::{Site, case};
pub use workers::Worker;
