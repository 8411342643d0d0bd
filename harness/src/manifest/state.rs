//! Where a runner keeps what it needs to resume.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Extractor, Template};

/// Where a runner keeps what it needs to resume. The patterns are matched against a file's name as
/// `~/PATH` in HOME, or as `PATH` in the project.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct State {
    /// The folders and files: `~/PATH` in HOME, any other relative path in the project.
    pub paths: Vec<Template>,
    /// Matches what lies there but is no state, such as caches and diagnostic logs.
    pub ignore: Option<Extractor>,
    /// Matches the files that grow by whole lines.
    pub logs: Option<Extractor>,
    /// Matches the random parts of names. Words with a digit need no mention.
    pub varying: Option<Extractor>,
}
