//! What runcert does to an agent runner, one story a file. A story acts and records; whether the
//! runner did right is for the requirements to say.

pub mod acp;
pub mod checkup;
pub mod crash_recovery;
mod deciding;
pub mod file_edits;
pub mod hooks;
pub mod mcp_servers;
pub mod model_faults;
pub mod permissions;
pub mod process_cleanup;
pub mod process_output;
pub mod process_session;
pub mod resource_reconciliation;
pub mod retained_run;
pub mod secrets;
pub mod steps;
pub mod stories;
pub mod subagents;
pub mod terminal;
mod timeouts;
mod trying;
mod verbs;
pub mod version;
mod withdrawing;
pub mod workspace_lifecycle;

/// What nearly every core story needs.
mod prelude {
    pub use runcert_harness::evidence::facts::{Cause, EndedBy, Halt, Moment, ProcessStatus};
    pub use runcert_harness::manifest::{Capability, ToolKind};
    pub use runcert_harness::stage::{Doors, Scenario, Setup, Stage, Story};
    pub use runcert_probe::Mode;

    pub use crate::steps::Act::*;
    pub use crate::steps::{Act, Crash, Damage, Fate, Limit, Player, Sign, Signal, Until, Variant};
    pub use crate::steps::{Awaited, Twist, Withdrawal};

    pub const KILL: Act = Kill { signal: Signal::Sigkill };
    pub const BY_SIGKILL: EndedBy = EndedBy::RunnerSignal(Signal::Sigkill as i32);
    pub const EXPECT_EXIT: Act = ExpectStatus { status: ProcessStatus::Exited };
    /// The control for what a result says of a timeout or a cut: this one must say neither.
    pub const QUIET_SUCCESS: Act = RunTo { fate: Fate::Success };
    pub const POLL_TO_END: Act = PollUntil { until: Until::End };

    pub fn begin_run(probe: Mode) -> Act {
        Begin { tool: ToolKind::Run, probe: Some(probe) }
    }
}
