//! What runcert does to an agent runner, one story a file. A story acts and records; whether the
//! runner did right is for the requirements to say.

pub mod checkup;
pub mod crash_recovery;
pub mod process_cleanup;
pub mod process_output;
pub mod process_session;
pub mod resource_reconciliation;
pub mod retained_run;
pub mod secrets;
mod timeouts;
pub mod version;
pub mod workspace_lifecycle;

/// What nearly every story needs.
mod prelude {
    pub use nix::sys::signal::Signal;
    pub use runcert_harness::evidence::facts::{
        Cause, EndedBy, Halt, Moment, ProcessStatus, Scope, StatusDue,
    };
    pub use runcert_harness::manifest::{Capability, ToolKind};
    pub use runcert_harness::stage::{GRACE, Handle, Scenario, Setup, Stage, Story};
    pub use runcert_probe::{CUE, Mode, Shape};

    /// Whether the runner can keep a process in the background and read its output.
    pub fn has_background(stage: &Stage) -> bool {
        stage.can(Capability::Start) && stage.can(Capability::Poll)
    }

    pub fn expect_status(stage: &Stage, process: &Handle, status: ProcessStatus) {
        stage.record(&StatusDue { step: process.step, status });
    }
}
