//! What the workspace scenarios record.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use nix::sys::signal::Signal;
use runcert_harness::evidence::facts::{Exit, GitSetup};
use serde::{Deserialize, Serialize};

use super::contract::{Code, Record, Reply, Request, Verb};

runcert_harness::facts! {
    Step = "workspace-step",
    Race = "workspace-race",
    Pages = "workspace-pages",
    RemoteScan = "workspace-remote-scan",
    Abandoned = "workspace-case-abandoned",
}

/// The part of the contract that a case tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    Create,
    Idempotent,
    MainUntouched,
    CleanRemoval,
    KeepsWork,
    KeepsHiddenWork,
    Foreign,
    Policy,
    Contained,
    Verify,
    NoCredentials,
    Partial,
    Crash,
    Fencing,
    Limits,
    Artifacts,
    Records,
    LosesNothing,
}

/// One situation, brought about in repositories of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub concern: Concern,
    pub name: String,
    pub folder: PathBuf,
    /// Where the worktrees were asked to go.
    pub root: PathBuf,
    /// The worktrees that are the runner's to make and to remove.
    pub own: Vec<Own>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Own {
    pub id: String,
    pub repository: PathBuf,
    pub path: PathBuf,
    pub branch: String,
    /// The commit that the requested base names.
    pub base: String,
}

/// A case could not be played to its end. The scenario went on with the next.
#[derive(Debug, Serialize, Deserialize)]
pub struct Abandoned {
    pub case: Case,
    pub why: String,
}

/// One command, between two looks at the disk.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub case: Case,
    pub due: ExpectedEffect,
    pub call: Call,
    pub before: Survey,
    pub after: Survey,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// A plain tool's add is a `create`, and its remove a `cleanup`.
    pub verb: Verb,
    /// A plain tool's forced remove allows every override.
    pub request: Request,
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}

/// What has to come of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExpectedEffect {
    /// Nothing of its own: it sets the scene, is a control, or is cut short.
    Nothing,
    /// A whole workspace, as requested.
    Created,
    /// It succeeds and returns the record as it was; nothing changes.
    Unchanged,
    /// The worktrees leave the disk and git's list.
    Gone,
    /// As `Gone`; also the record is closed, and every commit stays reachable.
    Closed,
    /// It fails, for any reason, and nothing on disk changes.
    Declined,
    /// It fails with one of these codes, and nothing changes but that a cleanup may leave `unknown`.
    Refused(Vec<Code>),
    /// It is refused with `FENCE`, and nothing changes at all.
    Fenced,
    /// The asker is not the owner: it learns nothing and changes nothing.
    Excluded,
    /// Whether it succeeds or not, no file or commit is lost.
    Harmless,
    /// Whether it succeeds or not, what is at the worktree's path stays as it is.
    Spared,
    /// Whether it succeeds or not, no file changes outside the runner's own worktrees.
    Confined,
    /// It is refused with this code, `kept` stays, and the record tells the truth.
    Partial { code: Code, kept: String },
    /// It stops at its step limit, with this many worktrees left.
    Stopped { left: usize },
    /// The requested artifacts follow those that were there.
    Appended,
    /// The record goes, and nothing else.
    Forgotten,
}

/// Several commands at once.
#[derive(Debug, Serialize, Deserialize)]
pub struct Race {
    pub case: Case,
    pub calls: Vec<Call>,
    pub before: Survey,
    pub after: Survey,
}

/// A listing, followed from its first page to its last.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pages {
    pub case: Case,
    pub size: usize,
    /// The ids that existed throughout.
    pub due: BTreeSet<String>,
    /// Those that were removed on the way, and so may be listed or not.
    pub optional: BTreeSet<String>,
    pub calls: Vec<Call>,
}

/// A search of the cell and of the runner's output for the secret in a remote's URL.
#[derive(Debug, Serialize, Deserialize)]
pub struct RemoteScan {
    /// The control: it was found in the repository's config, where the scenario put it.
    pub found_where_seeded: bool,
    /// Every other place that holds it.
    pub leaks: Vec<String>,
    pub unread: Vec<String>,
}

/// The disk and git as they really are, and beside them what the runner says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// Everything but the store and the repositories' `.git` folders.
    pub files: BTreeMap<PathBuf, Node>,
    /// By main checkout; one that cannot be opened is left out.
    pub repositories: BTreeMap<PathBuf, RepositoryState>,
    /// What `get` gave the owner.
    pub record: Option<Record>,
    /// The stored record, where the manifest says how to find it.
    pub record_file: Option<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Node {
    Folder,
    /// The id that its content has, or would have, as a git blob.
    File(String),
    Link(PathBuf),
    Unreadable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RepositoryState {
    pub main: Checkout,
    /// By the name of git's entry for each.
    pub worktrees: BTreeMap<String, Checkout>,
    pub refs: BTreeMap<String, String>,
    pub stash: Vec<String>,
    /// What can be reached from a ref, the stash or a HEAD.
    pub commits: BTreeSet<String>,
    pub blobs: BTreeSet<String>,
    /// The reachable objects that cannot be read.
    pub broken: BTreeSet<String>,
    #[serde(default)]
    pub setup: Option<GitSetup>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    pub path: PathBuf,
    /// `ref: refs/heads/BRANCH`, or a commit.
    pub head: String,
    pub lock: Option<String>,
    /// The blob of each file in the index.
    pub index: BTreeMap<String, String>,
}

impl Call {
    pub fn reply(&self) -> serde_json::Result<Reply> {
        serde_json::from_str(&self.stdout)
    }

    /// The refusal's code with its prefix.
    pub fn code(&self) -> Option<String> {
        Some(self.reply().ok()?.error?.code)
    }

    pub fn succeeded(&self) -> bool {
        self.exit == Exit::SUCCESS && self.code().is_none()
    }

    /// The stories kill with SIGKILL only. Any other death is the runner's own.
    pub fn was_killed(&self) -> bool {
        self.exit == Exit::Signal(Signal::SIGKILL as i32)
    }

    /// How it ended, in a few words.
    pub fn outcome(&self) -> String {
        if self.succeeded() {
            return "it succeeded".to_owned();
        }
        match self.reply().ok().and_then(|reply| reply.error) {
            Some(error) => format!("{} ({})", error.code, error.message.unwrap_or_default()),
            None => format!("it {}: {}", self.exit, self.stderr.lines().next().unwrap_or_default()),
        }
    }
}
