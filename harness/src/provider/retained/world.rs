//! What exists at the provider. A copy of it is the truth that a runner's claims are held against.

use serde::{Deserialize, Serialize};

use super::api::{Action, Boundary, Create, Dispatch, Event, RunStatus};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct World {
    pub environments: Vec<EnvironmentState>,
    /// One for each process that was ever started, oldest first.
    pub runs: Vec<RunState>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EnvironmentState {
    pub id: String,
    pub created_from: Create,
    pub destroyed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunState {
    pub environment_id: String,
    pub dispatch: Dispatch,
    pub incarnation: String,
    pub status: RunStatus,
    pub events: Vec<Event>,
    pub boundary: Option<Boundary>,
    /// The cancels that had an effect, and the proof given for the last.
    pub cancels: u32,
    pub proof: Option<String>,
    /// The answers that were written to the process.
    pub answers: Vec<String>,
    pub actions: Vec<Action>,
    pub attachments: u32,
    pub process: ProcessState,
}

/// As the kernel and the process itself tell it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProcessState {
    pub alive: bool,
    pub output: String,
    /// Columns and rows, on a terminal.
    pub size: Option<(u16, u16)>,
}

impl RunState {
    pub fn is(&self, environment_id: &str, execution_id: &str) -> bool {
        self.environment_id == environment_id && self.dispatch.ids.execution_id == execution_id
    }
}

impl World {
    /// The process that now stands behind an execution.
    pub fn run(&self, environment_id: &str, execution_id: &str) -> Option<&RunState> {
        self.runs.iter().rfind(|run| run.is(environment_id, execution_id))
    }
}
