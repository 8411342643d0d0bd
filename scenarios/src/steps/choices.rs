//! The closed choices that steps take.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    UnpricedModel,
    /// The manifest's own settings alone.
    Plain,
    Mcp,
    Deny,
    Hook,
    ReadOnly,
    OwnWorktree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Signal {
    Sigint = 2,
    Sigterm = 15,
    Sigkill = 9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// The wait is over already.
    Now,
    Grace,
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Twist {
    /// Stdin is an open, silent pipe.
    IdleStdin,
    /// The runner has a controlling terminal, which is its stdin too.
    Terminal,
    StdoutToFile,
    StdoutToPipe,
}

/// What a run could keep back until its stdin ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Awaited {
    FirstRequest,
    Result,
    RunEnd,
}

/// What the probe reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sign {
    Launch,
    /// The launch of all four shapes of a tree.
    Tree,
    PipeHolder,
    Output,
    Exit,
    /// A whole line on its stdin. The story goes on without it.
    Input,
    /// That none of its processes is left. The story goes on without it.
    Gone,
}

/// What the model polls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    /// The process is gone and the runner has said so, where its results ever do.
    End,
    AnyOutput,
    /// The last line that the probe has written so far.
    LastLine,
    /// The service's lines.
    Ready,
    Echo,
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    /// A resume, up to the first request of a turn.
    Resume,
    /// A brief command, up to its result.
    Command,
    /// A command that waits, up to its launch, or to its result if the runner will not launch it.
    Call,
    /// The rest of that, up to its result.
    Result,
    /// An answer, up to the run's end.
    Answer,
    /// The same for a turn that later histories must hold.
    Finish,
}

/// Which of the runner's changes to its state, from now on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trap {
    pub nth: u32,
    /// Only files with this in their name count.
    pub path: String,
    pub logs_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Crash {
    /// The point that this play of a sweep is for. In its first play, none.
    SweptPoint,
    /// Just before a new file is synced for the first time.
    FirstSync,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Damage {
    /// Half a line at the end of each log that has changed since `note-state`.
    TornTail,
    /// The same with half of the log's longest line, up to 1 MB.
    TornLongLine,
    LogsEmptied,
    LogsRemoved,
    /// Each file is emptied that the traced runner made and never synced.
    PowerCut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Withdrawal {
    Interrupt,
    /// The editor closes the runner's stdin, or the terminal is closed.
    HangUp,
}
