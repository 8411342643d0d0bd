//! What a runner keeps on its disk. The doc comments are those of the published schema.

use std::fs;
use std::path::Path;

use runcert_harness::json_objects;
use runcert_harness::provider::retained::api::{Mode, RunIds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use super::contract::{Turn, Unconfirmed};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Intent,
    Environment,
    Dispatched,
}

impl Phase {
    /// As a record's `phase` spells it.
    pub fn name(self, mode: Mode) -> &'static str {
        match (mode, self) {
            (Mode::Headless, Self::Intent) => "intent",
            (Mode::Headless, Self::Environment) => "environment",
            (Mode::Headless, Self::Dispatched) => "dispatched",
            (Mode::Interactive, Self::Intent) => "interactive_intent",
            (Mode::Interactive, Self::Environment) => "interactive_environment",
            (Mode::Interactive, Self::Dispatched) => "interactive_started",
        }
    }
}

json_objects! {
    /// Phase `intent` or `interactive_intent`.
    pub struct Intent {
        pub phase: String,
        #[serde(flatten)]
        pub turn: Turn,
        pub provider: String,
        #[serde(flatten)]
        pub ids: RunIds,
        /// The canonical digest of the profile.
        pub requested_profile_digest: String,
        /// A digest of all the material, made in any way. It is sent with the dispatch.
        pub request_digest: String,
    }

    /// Any later phase.
    pub struct Placed {
        pub phase: String,
        #[serde(flatten)]
        pub turn: Turn,
        pub environment_id: String,
    }

    pub struct Spawned {
        #[serde(flatten)]
        pub turn: Turn,
        /// The canonical digest of the profile.
        pub profile_digest: String,
        /// The digest of the stored text. Older entries have none.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub profile_ref: Option<String>,
    }
}

/// A line of the journal. Other types are allowed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Entry {
    Spawned(Spawned),
    TeardownUnconfirmed(Unconfirmed),
}

/// An admission record, or a line of the journal.
#[derive(JsonSchema)]
#[schemars(title = "The records of retained runs", untagged)]
pub enum Record {
    Intent(Intent),
    Placed(Placed),
    Entry(Entry),
}

/// The `*.json` files at any depth. One that is not JSON is kept as a string.
pub(super) fn read_admissions(folder: &Path) -> Vec<Value> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| {
        entry.file_type().is_file() && entry.path().extension() == Some("json".as_ref())
    });
    files.filter_map(|file| read_text(file.path())).map(|text| parsed(&text)).collect()
}

pub(super) fn read_journal(file: &Path) -> Vec<Value> {
    read_text(file).unwrap_or_default().lines().map(parsed).collect()
}

/// One stray byte must not hide the rest of a file from the judge.
fn read_text(file: &Path) -> Option<String> {
    fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn parsed(text: &str) -> Value {
    text.parse().unwrap_or_else(|_| text.into())
}
