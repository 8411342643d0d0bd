//! Plays scenarios, each as a libtest-mimic trial that leaves its evidence in the output folder.

mod baseline;
mod isolation;
mod live;
mod memory;
mod options;
mod output;
pub(crate) mod progress;
mod saved;
mod session;
mod slots;
mod sweep;
mod trials;

pub use baseline::BaselineOptions;
pub use options::{IsolationChoice, Options, RunnerOptions};
pub(crate) use output::{EARLIER, unfinished};
pub use output::{Output, REPORT};
pub use saved::{has_evidence, judge_again, saved_report};
pub(crate) use session::invoked_as;
pub use session::{Session, binaries_beside};
pub use trials::{as_tests, run};
