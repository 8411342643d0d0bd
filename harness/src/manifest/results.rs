//! How a runner's tool results are read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Extractor;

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
