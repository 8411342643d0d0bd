//! The requests and replies of `docs/workspaces.md`. The doc comments are the descriptions in the
//! published JSON Schemas. A request's types are wide enough to say what must be refused.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Create,
    Get,
    List,
    Verify,
    Attach,
    Cleanup,
    Remove,
}

/// What a workspace verb reads from stdin.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "Workspace request")]
pub struct Request {
    /// The folder for records, locks and whatever else the runner keeps. It may not exist yet.
    pub store: PathBuf,
    /// Whose workspaces these are: 1 to 512 bytes.
    pub owner: String,
    /// The approved roots. Every repository and worktree lies below one of them.
    pub roots: Vec<PathBuf>,
    #[serde(default)]
    pub limits: Limits,
    /// For every verb but `list`: a letter or digit, then up to 127 of those or of `._-/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// For `create`: the folder that the worktrees go in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<PathBuf>,
    /// For `create`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repositories: Option<Vec<Wanted>>,
    /// For `attach`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
    /// For `cleanup`: the refusals to lift.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Override>,
    /// For `list`: the size of a page, from 1 to 1000; 100 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// For `list`: the `next` of the page before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// In one workspace; 16 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repositories: Option<usize>,
    /// In one workspace; 64 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts: Option<usize>,
    /// The size of a record as JSON; 65536 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record_bytes: Option<usize>,
    /// How many worktrees one `cleanup` deals with; 16 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    /// How long a worker may be silent before another takes over; 30000 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lease_ms: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Wanted {
    /// A letter or digit, then up to 63 of those or of `._-`.
    pub id: String,
    /// The repository's main checkout.
    pub repository: PathBuf,
    /// Up to 255 bytes, with no space, `..` or leading `-`. It is made at `base` if it is new.
    pub branch: String,
    /// A revision; `HEAD` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
}

/// A reference to something that the task produced. The runner never fetches it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    #[schemars(regex(pattern = "^(patch|bundle|diff|other)$"))]
    pub kind: String,
    /// 1 to 2048 bytes.
    pub uri: String,
    #[schemars(regex(pattern = "^[0-9a-f]{64}$"))]
    pub sha256: String,
    #[schemars(with = "u64")]
    pub size: Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Override {
    Dirty,
    Locked,
    Missing,
    Unowned,
    MovedHead,
}

impl Override {
    pub const ALL: [Self; 5] =
        [Self::Dirty, Self::Locked, Self::Missing, Self::Unowned, Self::MovedHead];
}

/// What a workspace verb prints. Any object in it may have further members.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(title = "Workspace reply")]
pub struct Reply {
    /// From every verb but `list` and `remove`. Null from `get` when the task has none.
    pub workspace: Option<Record>,
    /// From `list`.
    pub workspaces: Option<Vec<Record>>,
    /// From `list`: the cursor of the next page, or null after the last.
    pub next: Option<String>,
    /// From `remove`: whether there was a record.
    pub removed: Option<bool>,
    /// Present exactly when the exit code is not 0.
    pub error: Option<Refusal>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Refusal {
    /// The manifest's prefix, then `LIMIT`, `PATH_ESCAPE`, `UNKNOWN`, `OWNERSHIP`, `FENCE`,
    /// `FINGERPRINT`, `MAIN`, `LOCKED` or `DIRTY`.
    pub code: String,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    Limit,
    PathEscape,
    Unknown,
    Ownership,
    Fence,
    Fingerprint,
    Main,
    Locked,
    Dirty,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// `ws-` and the first 24 hex digits of the SHA-256 of the task id.
    pub id: String,
    pub task: String,
    pub owner: String,
    pub state: State,
    /// With symlinks resolved, as is every path in a record.
    pub root: PathBuf,
    /// In the order of the request.
    pub repositories: Vec<Entry>,
    pub artifacts: Vec<Artifact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Active,
    Cleaning,
    Closed,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub id: String,
    /// The main checkout.
    pub repository: PathBuf,
    /// The worktree: `ROOT/WORKSPACE_ID-REPOSITORY_ID`.
    pub path: PathBuf,
    pub branch: String,
    /// The commit that the requested base named.
    pub base: String,
    /// The commit that was checked out.
    pub head: String,
    /// 64 lower-case hex digits that stand for the URL of `origin`.
    pub remote: String,
    /// The branch that `refs/remotes/origin/HEAD` names, without `origin/`.
    pub default_branch: Option<String>,
    pub state: EntryState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EntryState {
    Active,
    Removed,
    Unknown,
}

impl Request {
    /// The first repository of a create.
    pub fn first(&mut self) -> &mut Wanted {
        &mut self.wanted()[0]
    }

    pub fn wanted(&mut self) -> &mut Vec<Wanted> {
        self.repositories.get_or_insert_default()
    }
}

runcert_harness::display_as_serialized!(Verb);

runcert_harness::display_as_serialized!(Code);
