//! How the neutral steps of a scenario map to one runner's tools, and how results are read.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Extractor, Manifest};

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

/// How to read a tool result.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Results {
    /// Finds the command's output. Without it, the whole result is taken.
    pub output: Option<Extractor>,
    /// Matches what the runner puts before each line of output, such as a line number.
    pub line_prefix: Option<Extractor>,
    /// Matches when the process has ended.
    pub ended: Option<Extractor>,
    /// Matches when the model is told that output was cut.
    pub truncated: Option<Extractor>,
    /// Matches when the model is told of a timeout, or of the move to the background.
    pub timed_out: Option<Extractor>,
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

impl Manifest {
    /// The tool's own extractor where it has one, else the one in `[results]`.
    pub fn extractor(
        &self,
        kind: ToolKind,
        pick: fn(&Results) -> &Option<Extractor>,
    ) -> Option<&Extractor> {
        let own = self.tools.get(kind).and_then(|tool| pick(&tool.results).as_ref());
        own.or(pick(&self.results).as_ref())
    }

    /// The process output in a result. `None` when the extractor missed.
    pub fn output_in(&self, kind: ToolKind, result: &str) -> Option<String> {
        let mut output = match self.extractor(kind, |results| &results.output) {
            Some(extractor) => extractor.find(result)?,
            None => result.to_owned(),
        };
        if let Some(prefix) = self.extractor(kind, |results| &results.line_prefix) {
            output = output.split_inclusive('\n').map(|line| prefix.strip(line)).collect();
        }
        Some(output)
    }

    /// All the output that the model has been given about one process, with CRLF read as LF.
    pub fn join_output<'a>(
        &self,
        results: impl IntoIterator<Item = (ToolKind, &'a str)>,
    ) -> String {
        let cumulative = |kind| self.tools.get(kind).is_some_and(|tool| tool.cumulative);
        // Without an extractor of its own, the acknowledgement of a start, a write or a stop
        // would be taken for output.
        let carries_output = |kind| {
            matches!(kind, ToolKind::Run | ToolKind::Poll)
                || self.extractor(kind, |results| &results.output).is_some()
        };
        let mut joined = String::new();
        for (kind, result) in results.into_iter().filter(|(kind, _)| carries_output(*kind)) {
            match self.output_in(kind, result) {
                Some(output) if cumulative(kind) => joined = output,
                Some(output) => joined.push_str(&output),
                None => {}
            }
        }
        joined.replace("\r\n", "\n")
    }
}
