//! A failure's cause in words, under an id that all failures with that cause share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    /// The id of the finding that it belongs to.
    pub finding: String,
    /// What happened, in one line.
    pub summary: String,
    /// Which of several things that one cause can strike: a secret, a file or an ending.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
}

pub(super) fn told(finding: impl Into<String>, summary: impl Into<String>) -> Diagnosis {
    Diagnosis { finding: finding.into(), summary: summary.into(), about: None }
}

impl Diagnosis {
    pub(super) fn about(self, thing: impl ToString) -> Self {
        Self { about: Some(thing.to_string()), ..self }
    }

    /// Whether its id says where the fault lies. The others name a symptom, which another fault
    /// could cause in another scenario.
    pub fn is_located(finding: &str) -> bool {
        let kinds = ["leak/", "open-file/", "project/", "git/", "survivor/", "request/", "ledger/"];
        kinds.iter().any(|kind| finding.starts_with(kind))
    }
}
