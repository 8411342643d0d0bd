//! Plays scenarios, each as a libtest-mimic trial that leaves its evidence in the output folder.

mod options;
mod output;
mod session;
mod trials;

pub use options::{IsolationChoice, Options, RunnerOptions};
pub use output::{Output, REPORT};
pub use session::{Session, binaries_beside};
pub use trials::{as_tests, run};
