//! What a session was told before a crash, and what it still knew afterwards.

use runcert_harness::evidence::facts::Exit;
use runcert_harness::facts;
use runcert_harness::wire::Item;
use serde::{Deserialize, Serialize};

facts! {
    SessionKept = "session-kept",
    Recovering = "recovering",
    Recovered = "recovered",
    Recalled = "recalled",
    Refused = "resume-refused",
    Damaged = "damaged",
    PidReused = "pid-reused",
    RivalResumes = "rival-resumes",
}

/// The runner has finished a turn, or its daemon has accepted a task. From here on, there is a
/// session to resume.
#[derive(Serialize, Deserialize)]
pub struct SessionKept {
    /// What a later history must hold: the turn's task, if the model saw it, and its answer.
    pub said: Vec<String>,
}

/// All has gone as the story wanted, up to the crash. What goes wrong next is the recovery.
#[derive(Serialize, Deserialize)]
pub struct Recovering {}

#[derive(Serialize, Deserialize)]
pub struct Recovered {}

/// The history in a model request after the crash.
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
