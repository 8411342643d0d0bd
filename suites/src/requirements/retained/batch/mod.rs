//! Batches: their slots, their costs and their journal.

mod cost;
mod journal;
mod teardown;

pub use cost::COST;
pub use journal::JOURNAL;
pub use teardown::TEARDOWN;
