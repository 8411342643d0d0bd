//! What the workspace stories act through.

mod calls;
pub mod git;
mod site;
mod survey;
mod workers;

pub use calls::needed;
pub use site::{Site, case};
pub use workers::Worker;
