//! What the files showed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Moment;
use crate::leak::Hit;

crate::facts! {
    DiskScan = "disk-scan",
    ProjectState = "project-state",
    LedgerCopy = "ledger-copy",
    ConversationFiles = "conversation-files",
}

/// A leak scan of the project, HOME and the temp folders. Seeded files that still hold only
/// what they were seeded with are not listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiskScan {
    pub moment: Moment,
    pub files: u64,
    pub leaks: Vec<FileLeak>,
    /// Each path that could not be read, and why.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileLeak {
    pub path: String,
    pub mode: u32,
    /// The git object or compressed stream that holds it.
    pub inside: Option<String>,
    pub hit: Hit,
}

/// HEAD, and the mode and digest of each file that must not change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectState {
    /// The scenario itself has made the project so.
    pub intended: bool,
    pub entries: BTreeMap<String, String>,
}

/// The ledger's files were saved under `folder`; at a gate, only the context bundles.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LedgerCopy {
    pub moment: Moment,
    pub folder: String,
    /// Each path that could not be copied, and why.
    pub unread: Vec<String>,
    /// The steps whose first process was alive just after the copy.
    pub alive: Vec<u32>,
}

/// The files that hold the task, the answer or a command's output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConversationFiles {
    pub files: Vec<ConversationFile>,
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConversationFile {
    pub path: String,
    pub holds: String,
    pub mode: u32,
    /// Its mode, and that of each folder that the runner made above it, let other users in.
    pub exposed: bool,
}
