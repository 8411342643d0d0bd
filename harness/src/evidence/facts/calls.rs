//! What holding the runner's system calls showed, and what it could not show.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::FileLeak;

crate::facts! {
    CallsHeld = "calls-held",
    Unseen = "unseen",
    Interrupted = "call-interrupted",
    FleetingFiles = "fleeting-files",
}

/// From here on, each command line is read before it runs, and each file before it loses anything.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallsHeld {}

/// A command line or a file may have come and gone unread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unseen {
    pub reason: String,
}

/// A signal reached a process in the microseconds before runcert took up its call. As a rule the
/// call is then restarted, or the process ends; but a handler without `SA_RESTART` makes it fail.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interrupted {}

impl Interrupted {
    /// Whether `text` tells of a call that failed so, in the words of a C library or a runtime.
    pub fn is_told_in(text: &str) -> bool {
        let words = ["nterrupted system call", "EINTR", "InterruptedError", "(os error 4)"];
        words.iter().any(|word| text.contains(word))
    }
}

/// What files held that no scan of the folders would find. Seeded files are left out as there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FleetingFiles {
    pub leaks: Vec<FleetingLeak>,
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FleetingLeak {
    pub found: FileLeak,
    pub occasion: Occasion,
}

/// Why a file was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    Removed,
    Replaced,
    Renamed,
    Truncated,
    Overwritten,
    NewMode,
    Nameless,
    InSandbox,
}

impl fmt::Display for Occasion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Removed => "which was removed",
            Self::Replaced => "which was replaced",
            Self::Renamed => "before it was renamed",
            Self::Truncated => "before it was truncated",
            Self::Overwritten => "before it could be written over",
            Self::NewMode => "before its mode was changed",
            Self::Nameless => "a file without a name",
            Self::InSandbox => "in a file system of the runner's own sandbox",
        })
    }
}
