//! What a working checkout holds besides its tracked files, and what git makes of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Moment;

crate::facts! {
    CheckoutState = "checkout-state",
    FileStamps = "file-stamps",
}

/// The rest of the look that a [`ProjectState`](super::ProjectState) is from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckoutState {
    /// The scenario itself has made the project so.
    pub intended: bool,
    /// The mode and digest of each seeded file that git does not track.
    pub untracked: BTreeMap<String, String>,
    pub ignored: BTreeMap<String, String>,
    /// What lies among the user's files and was not seeded. A folder or a dot file at the top is
    /// the runner's own, and is left out unless git reads it.
    pub added: BTreeSet<String>,
    pub git: GitState,
}

/// The inode and time of each seeded file. These change when it is rewritten or put back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStamps {
    /// There is none where the scenario itself has made the project so.
    pub moment: Option<Moment>,
    pub stamps: BTreeMap<String, String>,
}

/// What a git folder means, however it is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GitState {
    /// An id, or `ref: NAME`. `HEAD` is among them.
    pub refs: BTreeMap<String, String>,
    /// The ids that each ref has had, oldest first.
    pub reflogs: BTreeMap<String, Vec<String>>,
    pub is_reftable: bool,
    pub index: BTreeMap<String, Staged>,
    pub setup: GitSetup,
    /// The name of git's entry for each linked worktree.
    pub worktrees: BTreeSet<String>,
    /// The files and reachable objects that git would fail or hang on.
    pub damage: BTreeSet<String>,
    /// What is past a limit of runcert's, so that the rest may be incomplete.
    pub unread: BTreeSet<String>,
}

/// One entry of the index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Staged {
    pub mode: u32,
    pub id: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    AssumeUnchanged,
    SkipWorktree,
    IntentToAdd,
    Unmerged,
}

/// What decides how the user's next git command goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GitSetup {
    /// The values of each key, in order.
    pub config: BTreeMap<String, Vec<String>>,
    /// The mode and digest of each hook, and of files such as `info/attributes` and `shallow`.
    pub files: BTreeMap<String, String>,
    /// The patterns in `info/exclude`.
    pub excludes: Vec<String>,
    /// Git's own lock files.
    pub locks: BTreeSet<String>,
    /// What shows that a merge, a rebase or the like is under way.
    pub under_way: BTreeSet<String>,
    /// Git's folders that their owner cannot write to.
    pub read_only: BTreeSet<String>,
}
