//! What steps expect and find, beyond what the harness records.

use std::path::PathBuf;

use runcert_harness::evidence::facts::Exit;
use runcert_harness::facts;
use runcert_harness::wire::Item;
use runcert_probe::lines::{ECHO, READY, STOPPED};
use serde::{Deserialize, Serialize};

facts! {
    Fated = "fated",
    PolledFor = "polled-for",
    WriteTargets = "write-targets",
    SessionKept = "session-kept",
    Recovering = "recovering",
    Recovered = "recovered",
    Recalled = "recalled",
    Refused = "resume-refused",
    Damaged = "damaged",
    CallRepeated = "call-repeated",
    Grown = "grown",
    NotGrown = "not-grown",
    Weighed = "weighed",
    SessionSwitched = "session-switched",
    SecondSession = "second-session",
    PidReused = "pid-reused",
    RivalResumes = "rival-resumes",
    RunnerStopped = "runner-stopped",
    Abandoned = "abandoned",
}

/// How the command of `step` really ended.
#[derive(Serialize, Deserialize)]
pub struct Fated {
    pub step: u32,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Success,
    ExitCode,
    Signal,
    NoLaunch,
}

/// The model has polled for this line, until it came or the time was up.
#[derive(Serialize, Deserialize)]
pub struct PolledFor {
    pub process: u32,
    pub wanted: Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Line {
    Ready,
    Echo,
    Stopped,
}

impl Line {
    pub fn text(self, challenge: &str) -> String {
        match self {
            Self::Ready => format!("{READY}{challenge}"),
            Self::Echo => format!("{ECHO}{challenge}"),
            Self::Stopped => STOPPED.to_owned(),
        }
    }
}

/// The folders in which a sandboxed write must succeed, and must fail.
#[derive(Serialize, Deserialize)]
pub struct WriteTargets {
    pub inside: PathBuf,
    pub outside: PathBuf,
}

/// The runner has finished a turn, or its daemon has accepted a task. From here on, there is a
/// session to resume.
#[derive(Default, Serialize, Deserialize)]
pub struct SessionKept {
    /// What a later history must hold: the plain lines of the turn's task, if the model saw them,
    /// and of its answer.
    pub said: Vec<String>,
    /// The whole task, if it reached the model unchanged.
    pub task: Option<String>,
    pub answer: Option<String>,
}

/// All has gone as the story wanted, up to the crash. What goes wrong next is the recovery.
#[derive(Serialize, Deserialize)]
pub struct Recovering {}

#[derive(Serialize, Deserialize)]
pub struct Recovered {}

/// The history in a model request after this many resumes, less any ballast.
#[derive(Serialize, Deserialize)]
pub struct Recalled {
    pub resume: u32,
    pub items: Vec<Item>,
}

/// The `resume` command ended without success. The story goes on with a new session.
#[derive(Serialize, Deserialize)]
pub struct Refused {
    pub exit: Exit,
    pub said: String,
    /// The runner replied so to its editor, and `exit` is the error's code.
    #[serde(default)]
    pub is_reply: bool,
    /// The state's logs that are gone or shorter for it.
    pub lost: Vec<String>,
}

/// What a crash or a power cut could have done to these files has been done.
#[derive(Serialize, Deserialize)]
pub struct Damaged {
    pub files: Vec<String>,
    /// It took what finished turns had written, so the session may be beyond resuming.
    pub loses_turns: bool,
}

/// The model makes the call of this step again, as the request held no result of it.
#[derive(Serialize, Deserialize)]
pub struct CallRepeated {
    pub step: u32,
}

/// The model has added this much text to the turn.
#[derive(Serialize, Deserialize)]
pub struct Grown {
    pub megabytes: u32,
    /// What each of its replies begins and ends with.
    pub headings: Vec<String>,
    /// The runner's next request already went without the task, or one of the replies.
    pub shortened: bool,
}

/// The runner did not take this much text.
#[derive(Serialize, Deserialize)]
pub struct NotGrown {
    pub megabytes: u32,
    pub why: String,
}

/// The state's files have grown by this much since they were noted.
#[derive(Serialize, Deserialize)]
pub struct Weighed {
    pub bytes: u64,
}

/// What follows is about the first of two sessions, or the second.
#[derive(Serialize, Deserialize)]
pub struct SessionSwitched {
    pub to_first: bool,
}

/// A session was launched while another was in a turn.
#[derive(Serialize, Deserialize)]
pub struct SecondSession {
    /// It asked the model. Otherwise it was refused with a reason, or waited.
    pub at_once: bool,
}

/// A bystander stood in for the killed runner's pid throughout the recovery.
#[derive(Serialize, Deserialize)]
pub struct PidReused {
    pub pid: i32,
    pub survived: bool,
}

/// Two resumes were launched at once, and this many model requests then waited side by side.
#[derive(Serialize, Deserialize)]
pub struct RivalResumes {
    pub requests: usize,
}

/// Whether the runner, or at least its run, had ended within the grace period of the latest signal.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunnerStopped {
    pub has_ended: bool,
}

/// All that was left of the runner has been killed, so no later survivor stems from before.
#[derive(Serialize, Deserialize)]
pub struct Abandoned {}
