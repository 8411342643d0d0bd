//! The section for runs that live at a provider.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Template, Verb};

/// For a runner whose runs live at the provider at `{{provider_url}}`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retained {
    /// Holds the admission records: `~/PATH` in HOME, any other relative path in the project.
    pub admission_folder: Template,
    /// The journal of batches, placed like `admission_folder`.
    pub journal_file: Template,
    /// Admits a run, or replays its admission.
    pub start: Verb,
    /// Finds a run again from its records.
    pub recover: Verb,
    /// Reads a run's events.
    pub events: Verb,
    /// Asks the provider to end a run.
    pub cancel: Verb,
    /// Answers a run's question.
    pub answer: Verb,
    /// Acts on an interactive run's terminal.
    pub attach: Verb,
    /// Takes several runs from start to teardown.
    pub batch: Verb,
    /// Lists the journal, or fetches a profile.
    pub journal: Verb,
}
