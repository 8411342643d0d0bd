//! The sections for tools that manage git worktrees.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Template, Verb};

/// For a runner that keeps the whole workspace contract. Each verb reads a JSON request on stdin.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workspaces {
    /// Adds a task's worktrees, and records them.
    pub create: Verb,
    /// Prints a workspace's record.
    pub get: Verb,
    /// Prints a page of the owner's records.
    pub list: Verb,
    /// Compares the record with the repositories.
    pub verify: Verb,
    /// Appends references to artifacts to the record.
    pub attach: Verb,
    /// Removes the worktrees, and keeps the branches and the record.
    pub cleanup: Verb,
    /// Deletes the record, and nothing else.
    pub remove: Verb,
    /// What stands before each refusal's code, such as `WORKSPACE_`.
    #[serde(default)]
    pub code_prefix: String,
    pub record: Option<WorkspaceRecord>,
}

/// For a runner that stores each workspace as a JSON file, which runcert may then edit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceRecord {
    /// The file, from `{{store}}` and `{{id}}`.
    pub file: Template,
    /// A JSON pointer to the number that is the record's version.
    pub version: String,
}

/// For a plain worktree tool. Each command runs in the main checkout `{{repository}}`, and its
/// exit code is its answer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Worktrees {
    /// Adds a worktree on the new `{{branch}}`, at `{{path}}` or where the tool sees fit.
    pub add: Verb,
    /// Removes the worktree at `{{path}}`, on `{{branch}}`.
    pub remove: Verb,
    /// Does what `remove` does, with as much force as the tool has.
    pub force_remove: Option<Verb>,
}
