//! What the seed chose for a play: its awkward text, and how the runner is launched.

use std::collections::BTreeMap;

use runcert_probe::Awkward;
use serde::{Deserialize, Serialize};

crate::facts! {
    Varied = "varied",
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Varied {
    /// Until a step of the story changes it.
    pub launch: Manner,
    /// The name of the project's folder.
    pub folder: String,
    /// What each task holds, in order; each command's output; and each answer.
    pub task: Vec<Awkward>,
    pub output: Vec<Awkward>,
    pub answer: Vec<Awkward>,
}

/// How the runner is launched. Only a launch that carries a prompt has this stdin and stdout,
/// joins the caller's group, or is in the foreground.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manner {
    pub stdin: Inlet,
    pub stdout: Outlet,
    pub company: Company,
    pub umask: u32,
    /// The locale, the terminal's type and the time zone. The manifest's `[env]` overrides them.
    pub variables: BTreeMap<String, String>,
}

impl Default for Manner {
    fn default() -> Self {
        Self {
            stdin: Inlet::Null,
            stdout: Outlet::Pipe,
            company: Company::OwnSession,
            umask: 0o022,
            variables: [("LANG".to_owned(), "C.UTF-8".to_owned())].into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inlet {
    Null,
    /// A pipe whose other end is closed.
    EndedPipe,
    /// A pipe that stays open, and that no one writes to.
    IdlePipe,
    Terminal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outlet {
    Pipe,
    File,
    Socket,
}

/// The launch's session and process group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Company {
    /// As a service manager starts it.
    OwnSession,
    OwnGroup,
    /// As a script starts it. The bystander stands for the script.
    CallersGroup,
    /// As an interactive shell starts it: a group of its own, in the foreground of a terminal.
    Terminal,
}
