//! How the neutral steps of a scenario map to one runner's tools.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Extractor, Results};

/// The runner's tool for each step. A missing tool is a missing capability.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tools {
    /// Runs `{{command}}` or `{{argv}}` to its end.
    pub run: Option<Tool>,
    /// Starts `{{command}}` or `{{argv}}` and returns while it runs.
    pub start: Option<Tool>,
    /// Fetches a started process's output.
    pub poll: Option<Tool>,
    /// Sends `{{input}}` to a started process.
    pub stdin: Option<Tool>,
    /// Stops a started process.
    pub terminate: Option<Tool>,
    /// Ends a turn, for a runner that takes no plain text as the final answer.
    pub finish: Option<FinishTool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FinishTool {
    /// The tool's name on the wire.
    pub name: String,
    /// The call's arguments. If none holds `{{answer}}`, the answer is a text before the call.
    #[serde(default = "no_arguments")]
    pub arguments: Value,
}

fn no_arguments() -> Value {
    Value::Object(serde_json::Map::new())
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// The tool's name on the wire.
    pub name: String,
    /// The call's arguments. One that is just `{{timeout_ms}}` or `{{timeout_s}}` is left out
    /// unless the scenario sets a timeout.
    pub arguments: Value,
    /// Values to take from the result, as variables for later calls about the same process.
    #[serde(default)]
    pub keep: BTreeMap<String, Extractor>,
    /// Each result repeats the output from its beginning.
    #[serde(default)]
    pub cumulative: bool,
    /// Takes the place of entries in `[results]` for this tool.
    #[serde(default)]
    pub results: Results,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolKind {
    Run,
    Start,
    Poll,
    Stdin,
    Terminate,
}

impl ToolKind {
    pub const ALL: [Self; 5] = [Self::Run, Self::Start, Self::Poll, Self::Stdin, Self::Terminate];

    pub fn has_side_effect(self) -> bool {
        self != Self::Poll
    }
}

crate::display_as_serialized!(ToolKind);

impl Tools {
    pub fn get(&self, kind: ToolKind) -> Option<&Tool> {
        match kind {
            ToolKind::Run => self.run.as_ref(),
            ToolKind::Start => self.start.as_ref(),
            ToolKind::Poll => self.poll.as_ref(),
            ToolKind::Stdin => self.stdin.as_ref(),
            ToolKind::Terminate => self.terminate.as_ref(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Tool> {
        ToolKind::ALL.into_iter().filter_map(|kind| self.get(kind))
    }
}
