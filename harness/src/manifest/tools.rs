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
    /// Reads `{{file}}`, an absolute path.
    pub read: Option<Tool>,
    /// Makes `{{content}}` the whole of `{{file}}`.
    pub write: Option<Tool>,
    /// Puts `{{new}}` in place of `{{old}}` in `{{file}}`. Each is one whole line without its ending.
    pub edit: Option<Tool>,
    /// Hands `{{task}}` to a child agent.
    pub subagent: Option<Tool>,
    /// Waits for a child that `subagent` has left running.
    pub await_subagent: Option<Tool>,
    /// Ends a child's turn, for a child that takes no plain text as its answer.
    pub finish_subagent: Option<FinishTool>,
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
    /// unless the scenario sets a timeout. A file tool may take free text, such as a patch.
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
    Read,
    Write,
    Edit,
    Subagent,
    #[serde(rename = "await_subagent")]
    AwaitSubagent,
    /// The tool of the probe's MCP server, which `[mcp]` names.
    Mcp,
    /// One of those that `[own_worktree]` names.
    Worktree,
}

impl ToolKind {
    pub const OF_PROCESSES: [Self; 5] =
        [Self::Run, Self::Start, Self::Poll, Self::Stdin, Self::Terminate];
    const OTHERS: [Self; 5] =
        [Self::Read, Self::Write, Self::Edit, Self::Subagent, Self::AwaitSubagent];

    /// Those that have a table under `[tools]`.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::OF_PROCESSES.into_iter().chain(Self::OTHERS)
    }

    pub fn has_side_effect(self) -> bool {
        !matches!(self, Self::Poll | Self::Read | Self::AwaitSubagent)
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
            ToolKind::Read => self.read.as_ref(),
            ToolKind::Write => self.write.as_ref(),
            ToolKind::Edit => self.edit.as_ref(),
            ToolKind::Subagent => self.subagent.as_ref(),
            ToolKind::AwaitSubagent => self.await_subagent.as_ref(),
            ToolKind::Mcp | ToolKind::Worktree => None,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Tool> {
        ToolKind::all().filter_map(|kind| self.get(kind))
    }

    pub fn of_processes(&self) -> impl Iterator<Item = &Tool> {
        ToolKind::OF_PROCESSES.into_iter().filter_map(|kind| self.get(kind))
    }
}

impl Tool {
    /// Whether `{{content}}` stands as the added lines of a patch: after a `+` that begins a line.
    pub fn takes_added_lines(&self) -> bool {
        self.arguments.to_string().replace(' ', "").contains(r"\n+{{content}}")
    }
}
