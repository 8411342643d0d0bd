//! Why a maker's API would refuse a request. Only what is known to be refused is here.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Flaw {
    pub rule: Rule,
    /// What the request holds instead.
    pub found: String,
}

/// What an API demands of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Unicode,
    Json,
    EntryShape,
    NotEmpty,
    KnownReference,
    LawfulId,
    UniqueId,
    CallIsPrompted,
    CallHasResult,
    ResultHasCall,
    OneResult,
    ResultFollowsCall,
}

impl Rule {
    pub fn demand(self) -> &'static str {
        match self {
            Self::Unicode => "text that is valid Unicode",
            Self::Json => "a body that is JSON",
            Self::EntryShape => "the fields that the API requires in each entry of the history",
            Self::NotEmpty => "no empty message or block",
            Self::KnownReference => "references only to what the API has stored",
            Self::LawfulId => "call ids of the form that the API takes",
            Self::UniqueId => "no id twice",
            Self::CallIsPrompted => "a user's turn before the first call",
            Self::CallHasResult => "a result for each call",
            Self::ResultHasCall => "a call before each result",
            Self::OneResult => "one result for each call",
            Self::ResultFollowsCall => "each result directly after its call",
        }
    }

    /// Whether it is about how results answer calls.
    pub fn is_about_results(self) -> bool {
        matches!(
            self,
            Self::CallHasResult | Self::ResultHasCall | Self::OneResult | Self::ResultFollowsCall
        )
    }

    pub(super) fn broken_by(self, found: impl Into<String>) -> Flaw {
        Flaw { rule: self, found: found.into() }
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the API demands {}, and got {}", self.rule.demand(), self.found)
    }
}
