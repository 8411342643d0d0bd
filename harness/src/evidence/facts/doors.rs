//! What passed between a runner and its editor, or the person at its terminal.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

crate::facts! {
    TaskGiven = "task-given",
    AcpRequest = "acp-request",
    AcpReply = "acp-reply",
    CallTold = "call-told",
    Replayed = "replayed",
    StrayLine = "stray-line",
    Screen = "screen",
    Quit = "quit",
}

/// A task went to the running `command`, as a message or by the keyboard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskGiven {
    pub command: u32,
    pub task: String,
    /// It is not the first that this launch gets.
    pub is_further: bool,
}

/// A request of the editor's, or with no `id` a notification.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AcpRequest {
    pub command: u32,
    pub id: Option<i64>,
    pub method: String,
    pub session: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AcpReply {
    pub command: u32,
    pub id: i64,
    /// Of a prompt that got no error.
    pub stop_reason: Option<String>,
    pub error: Option<String>,
}

/// The runner told its editor of a tool call. Of a call's mere progress, only the start is kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallTold {
    pub command: u32,
    pub session: String,
    pub id: String,
    /// It announces the call, as opposed to an update or a request for permission.
    pub is_announcement: bool,
    /// It is the runner's own thinking, such as its review of a command.
    pub is_thought: bool,
    /// With a final status.
    pub has_failed: Option<bool>,
    /// The message; of a long one, its two ends.
    pub text: String,
}

/// What the runner had replayed of a conversation when it answered `session/load`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replayed {
    pub command: u32,
    pub text: String,
    pub is_whole: bool,
}

/// One of the first lines of an agent's stdout that are no protocol message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StrayLine {
    pub command: u32,
    pub text: String,
}

/// The terminal of `command` after a step, if that has changed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub command: u32,
    pub text: String,
    /// What is otherwise than before the launch.
    pub changed: Vec<Setting>,
    /// Each title that the window was given.
    pub titles: BTreeSet<String>,
    /// Each text that was put on the clipboard, in base64.
    pub clipboard: BTreeSet<String>,
    /// The launch has ended, and all that it wrote is shown.
    pub has_ended: bool,
}

impl Screen {
    /// Of titles, and of texts on the clipboard.
    pub const TEXTS_KEPT: usize = 200;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Line,
    Screen,
    Cursor,
    Mouse,
    Paste,
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Line => "changed line settings",
            Self::Screen => "the alternate screen",
            Self::Cursor => "a hidden cursor",
            Self::Mouse => "mouse reporting",
            Self::Paste => "bracketed paste",
        })
    }
}

/// The keys for `quit` were pressed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quit {
    pub command: u32,
    /// The launch ended within the grace period.
    pub has_ended: bool,
}
