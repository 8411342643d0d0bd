//! How long a runner may take.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How long runcert waits, in seconds. Every wait returns as soon as its event has come.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Deadlines {
    /// From a launch or resume to the first model request.
    pub launch_s: u32,
    /// For one tool call, one control command, or the end of the run.
    pub step_s: u32,
    /// For a whole scenario.
    pub scenario_s: u32,
}

impl Default for Deadlines {
    fn default() -> Self {
        Self { launch_s: 60, step_s: 60, scenario_s: 900 }
    }
}
