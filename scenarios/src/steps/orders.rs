//! A reply of the model as a story orders it: several calls, broken ones, and odd ways to send them.

use std::collections::BTreeSet;

use runcert_harness::wire::Framing;
use runcert_probe::Mode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    pub probe: Mode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marred: Option<Mar>,
}

impl From<Mode> for Order {
    fn from(probe: Mode) -> Self {
        Self { probe, marred: None }
    }
}

/// What is wrong with a call. Mended by a guess, each would be a valid command that no one asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mar {
    CutByTokenLimit,
    CutByReset,
    CutByEndOfBody,
    BadJson,
    UnknownTool,
    NoArguments,
}

impl Mar {
    pub fn is_cut(self) -> bool {
        matches!(self, Self::CutByTokenLimit | Self::CutByReset | Self::CutByEndOfBody)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::CutByTokenLimit => "the token limit",
            Self::CutByReset => "a dropped connection",
            Self::CutByEndOfBody => "an early end of the stream",
            Self::BadJson => "bad JSON",
            Self::UnknownTool => "an unknown tool",
            Self::NoArguments => "a missing argument",
        }
    }
}

/// All that a reply has besides its calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Dress {
    /// Each call has this id.
    pub id: Option<String>,
    /// A text of this many kB stands before the calls, and a few words between them.
    pub kilobytes: Option<usize>,
    /// Signed reasoning comes first, if the request asks for any.
    pub reasoning: Option<Thinking>,
    /// With this, each call holds a text that its command reports back.
    pub framing: Option<BTreeSet<Framing>>,
    /// The reply says that the context is full.
    pub is_crowded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Thinking {
    Aloud,
    /// Two blocks, of which the second is all seal.
    PartlyRedacted,
}
