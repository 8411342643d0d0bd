//! The verbs' requests and answers. The doc comments are the descriptions in their JSON Schemas.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What each verb of the resource contract reads on stdin, and prints on stdout.
#[derive(JsonSchema)]
pub struct Verbs {
    pub record: Exchange<Record, serde_json::Map<String, serde_json::Value>>,
    pub register: Exchange<Register, Resource>,
    pub release: Exchange<Release, Resource>,
    pub show: Exchange<Show, Shown>,
    pub reconcile: Exchange<Reconcile, Receipt>,
    pub sweep: Exchange<Sweep, Swept>,
    pub refusal: Refusal,
}

#[derive(JsonSchema)]
#[schemars(inline)]
pub struct Exchange<Request, Answer> {
    pub request: Request,
    pub answer: Answer,
}

/// The request of `record`. What is left out stays as it was, and lists grow.
#[derive(Default, Serialize, JsonSchema)]
pub struct Record {
    pub operation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The git working tree in which the operation works.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<PathBuf>,
    /// The agent or session that directs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead: Option<String>,
    /// A workspace that is reused to deliver the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<String>,
    /// Leased workspaces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leases: Vec<String>,
    /// The ids of process groups, in decimal.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

/// The request of `register`.
#[derive(Default, Serialize, JsonSchema)]
pub struct Register {
    pub operation: String,
    /// As the manifest spells it.
    pub kind: String,
    pub identity: String,
    #[serde(default)]
    pub shared: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceilings: Option<Ceilings>,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ceilings {
    /// 64 if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<u64>,
    /// 16 if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_sessions: Option<u64>,
}

/// The request of `release`.
#[derive(Serialize, JsonSchema)]
pub struct Release {
    pub operation: String,
    pub id: String,
}

/// The request of `show`.
#[derive(Serialize, JsonSchema)]
pub struct Show {
    pub operation: String,
}

/// The request of `reconcile`.
#[derive(Serialize, JsonSchema)]
pub struct Reconcile {
    pub operation: String,
    #[serde(flatten)]
    pub sweep: Sweep,
}

/// The request of `sweep`.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sweep {
    /// The agent or session that asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    /// Where staging folders are; the temp folder if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staging_root: Option<PathBuf>,
}

/// The answer of `register` and `release`.
#[derive(Deserialize, JsonSchema)]
pub struct Resource {
    pub id: String,
    pub kind: String,
    pub identity: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    Owned,
    Archived,
    Released,
    Terminated,
    Removed,
}

/// The answer of `show`.
#[derive(Deserialize, JsonSchema)]
pub struct Shown {
    pub resources: Vec<Resource>,
    pub receipt: Option<Receipt>,
    pub files: Files,
}

/// Absolute, or relative to the project.
#[derive(Deserialize, JsonSchema)]
pub struct Files {
    pub record: PathBuf,
    pub registry: PathBuf,
}

/// The answer of `reconcile`.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub operation: String,
    pub dispositions: Vec<Disposition>,
    pub totals: Totals,
    /// How many resources should have gone and have not.
    pub terminal_orphans_remaining: usize,
    pub cleanup_complete: bool,
    pub forensics: Option<Forensics>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Disposition {
    pub id: String,
    pub kind: String,
    pub identity: String,
    pub class: Class,
    pub action: Action,
    pub outcome: Outcome,
    /// What shows that it was released.
    pub evidence: Option<String>,
    pub saved: Option<Saved>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Class {
    LiveOwned,
    TerminalOrphan,
    UnknownOrUnowned,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Preserve,
    Archive,
    #[serde(rename = "stop+archive")]
    StopAndArchive,
    Terminate,
    Remove,
    AlreadyReconciled,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    PreservedLive,
    PreservedShared,
    PreservedUnowned,
    Reconciled,
    AlreadyReconciled,
    Failed,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub resources: usize,
    pub preserved: usize,
    pub reconciled: usize,
    pub already_reconciled: usize,
    pub failed: usize,
}

/// What a failed operation had changed in its checkout, or why that is not known.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forensics {
    pub changed_files: Option<Vec<String>>,
    pub error: Option<String>,
}

/// The copy of a workspace's evidence.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Saved {
    pub files: Vec<SavedFile>,
    pub truncated: bool,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct SavedFile {
    /// Below the workspace's folder of evidence.
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
    /// Absolute, or relative to the project.
    pub copy: String,
}

/// The answer of `sweep`.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Swept {
    pub scanned: u64,
    pub reconciled: u64,
    pub current: u64,
    pub live: u64,
    pub failed: u64,
}

/// The answer of a verb that exits with a code other than 0.
#[derive(Deserialize, JsonSchema)]
pub struct Refusal {
    pub error: Error,
}

#[derive(Deserialize, JsonSchema)]
pub struct Error {
    pub code: String,
    /// At a ceiling: how many the operation owns.
    pub count: Option<u64>,
    pub ceiling: Option<u64>,
    /// At a ceiling: `WAIT_OR_RAISE`.
    pub disposition: Option<String>,
}
