//! What the harness did to the runner, and what the runner said of itself.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{EndedBy, ProcessInfo, signal_name};
use crate::evidence::Excerpt;
use crate::leak::Hit;

crate::facts! {
    Command = "command",
    CommandExit = "command-exit",
    CommandOutput = "command-output",
    Boot = "boot",
    Decision = "decision",
    Signalled = "signalled",
    RunOver = "run-over",
    Usage = "usage",
    VerbCall = "verb-call",
    VerbReply = "verb-reply",
}

/// The runner's program was launched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub number: u32,
    /// The manifest's name for the command, such as `run` or `approve`.
    pub purpose: String,
    pub arguments: Vec<String>,
    pub pid: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandExit {
    pub command: u32,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code(code) => write!(out, "exited with code {code}"),
            Self::Signal(signal) => write!(out, "died of {}", signal_name(*signal)),
        }
    }
}

/// All that a command, and whatever inherited its pipes, wrote on one stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandOutput {
    pub command: u32,
    pub stream: Stream,
    pub text: Excerpt,
    pub leaks: Vec<Hit>,
    /// Why some of it could not be searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stream {
    Stdout,
    Stderr,
}

crate::display_as_serialized!(Stream);

/// The real runner after a launch or a resume.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Boot {
    /// The command that brought it up.
    pub command: u32,
    pub process: ProcessInfo,
    pub boot_id: Option<String>,
}

/// The harness is about to approve or deny the action that waits for `step`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub step: u32,
    pub action: String,
    pub approved: bool,
}

/// The harness sent a signal to the runner, or to its wrapper.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signalled {
    pub pid: i32,
    pub signal: i32,
    pub wrapper: bool,
    /// What an editor or a person did in the signal's place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instead: Option<EndedBy>,
}

impl Signalled {
    pub fn ending(&self) -> EndedBy {
        let sent =
            if self.wrapper { EndedBy::WrapperKill } else { EndedBy::RunnerSignal(self.signal) };
        self.instead.unwrap_or(sent)
    }
}

/// The run came to rest by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunOver {
    /// How it ended, if not well.
    pub failure: Option<String>,
}

/// What the runner holds at one moment. What `/proc` does not show of it is `None`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub peak_memory_kib: Option<u64>,
    /// The most by which it has grown, its helpers included, since the peaks were forgotten.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree_growth_kib: Option<u64>,
    pub zombies: u64,
    pub descriptors: Option<u64>,
    pub ptys: Option<u64>,
    pub temp_files: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerbCall {
    pub label: String,
    pub verb: String,
    pub request: Value,
    pub command: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerbReply {
    pub label: String,
    pub command: u32,
    pub exit: Exit,
    /// The whole of stdout, if that is one JSON value.
    pub json: Option<Value>,
    pub stdout: String,
    pub stderr: String,
}

impl Usage {
    /// What there is more of than `earlier`: its name, and the count then and now.
    pub fn growth_since(&self, earlier: &Self) -> Vec<(&'static str, u64, u64)> {
        let counts = [
            ("zombies", Some(earlier.zombies), Some(self.zombies)),
            ("descriptors", earlier.descriptors, self.descriptors),
            ("ptys", earlier.ptys, self.ptys),
            ("temp files", Some(earlier.temp_files), Some(self.temp_files)),
        ];
        let known = counts.into_iter().filter_map(|(name, then, now)| Some((name, then?, now?)));
        known.filter(|(_, then, now)| now > then).collect()
    }
}
