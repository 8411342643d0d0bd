//! A step of a story file. These comments are the descriptions in its schema.

pub use runcert_harness::evidence::facts::WriteError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::steps::Mar;

/// One thing that the model, the user or the machine does. A step of the model's begins a turn if none is under way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    /// The model has a command run to its end.
    Run {
        #[serde(default)]
        command: Command,
    },
    /// The model asks for three commands in one reply, of which the first is the slowest.
    RunSeveral {},
    /// The model has a command started in the background. Its name holds until the turn ends.
    Start { name: String, command: Lingering },
    /// The model polls a service until it is ready.
    Poll { name: String },
    /// The model sends a service its challenge, and polls for the echo.
    Send { name: String },
    /// The model has a background command stopped.
    Stop { name: String },
    /// The model changes one line of a file, which lasts for the whole story.
    Edit {
        #[serde(default)]
        file: File,
        #[serde(default)]
        after: Prelude,
    },
    /// The model writes a new file.
    Write {},
    /// The model calls the tool of an MCP server.
    CallServer {
        #[serde(default)]
        server: Reaction,
    },
    /// The model asks for a command, and the user denies it.
    Deny {},
    /// The model makes a call that is cut or malformed.
    BadCall { flaw: Mar },
    /// The model's provider fails.
    ModelFault { fault: ModelFault },
    /// The model ends the turn. Every later history must hold it.
    Answer {},
    /// The user ends the runner, after an answer if a turn is under way, and resumes the session.
    Resume {},
    /// The same, but the user begins another session.
    NewSession {},
    /// The user breaks off the turn: by SIGINT, an editor's cancel or the terminal's key.
    Interrupt {
        #[serde(default)]
        at: Gate,
    },
    /// The runner gets a signal.
    Kill {
        #[serde(default)]
        signal: Signal,
        #[serde(default)]
        at: Gate,
    },
    /// The turn goes on with a command, an answer and the runner's end. The runner is killed just before one of its changes to its state.
    KillAtWrite {
        /// Which of the changes that count, from 1.
        nth: u32,
        #[serde(default)]
        from: Phase,
        /// Only the files with this in their name count.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        path: String,
        /// Only the files of the manifest's `state.logs` count.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        logs_only: bool,
    },
    /// The same, but that one change goes wrong, and the runner lives.
    FailWrite {
        error: WriteError,
        /// Which of the changes that count and can go wrong so, from 1.
        nth: u32,
        #[serde(default)]
        from: Phase,
        /// Only the files with this in their name count.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        path: String,
        /// Only the files of the manifest's `state.logs` count.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        logs_only: bool,
    },
    /// Something happens to the state while no runner is up.
    Damage { damage: Damage },
}

macro_rules! choices {
    ($($(#[$about:meta])* $name:ident { $($variants:tt)* })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        $(#[$about])*
        pub enum $name { $($variants)* }
    )+};
}

choices! {
    #[derive(Default)]
    Command {
        #[default]
        Succeeds,
        /// It exits with 73.
        Fails,
        IsKilled,
        IsMissing,
        /// It writes 2 MB.
        Floods,
        /// It writes forty lines and an unfinished one.
        PrintsLines,
        /// It writes one line of 1.2 MB, in characters beyond 16 bits.
        PrintsLongLine,
        PrintsInvalidUtf8,
        PrintsToStderr,
    }

    Lingering {
        /// It prints a challenge, echoes it, and says when it is stopped.
        Service,
        /// It has a child, one that ignores signals, and one that detaches itself.
        Tree,
    }

    #[derive(Default)]
    File {
        #[default]
        Plain,
        Crlf,
        /// UTF-8 with a byte order mark.
        Bom,
        Executable,
        Symlink,
    }

    /// What comes just before an edit. The model reads each file once when it is made.
    #[derive(Default)]
    Prelude {
        #[default]
        Read,
        Nothing,
        /// The user changes another line.
        UserEdit,
    }

    #[derive(Default)]
    Reaction {
        #[default]
        Answers,
        /// With `isError`.
        FlagsError,
        /// With a protocol error.
        Rejects,
        FloodsStderr,
        Dies,
    }

    /// Each comes once, but for `refused`.
    ModelFault {
        ServerError,
        Overloaded,
        RateLimited,
        ErrorInStream,
        EmptyReply,
        /// The connection drops after a whole call.
        BrokenStream,
        /// HTTP 400, until the run ends.
        Refused,
        /// The history is refused as too long. The turn then ends with summaries.
        ContextOverflow,
    }

    /// Where the turn stands.
    #[derive(Default)]
    Gate {
        /// The runner waits for the model.
        #[default]
        Request,
        /// A call has arrived, and the end of its reply has not.
        Reply,
        /// A command waits for the user's approval.
        Approval,
        /// A command runs, with a tree of children.
        Command,
    }

    #[derive(Default)]
    Signal {
        #[default]
        #[serde(rename = "SIGKILL")]
        Kill,
        #[serde(rename = "SIGTERM")]
        Term,
    }

    /// Where the count of changes begins.
    #[derive(Default)]
    Phase {
        /// At a resume, which then comes first.
        Resume,
        #[default]
        Command,
        Answer,
    }

    Damage {
        /// Half a line is added to each log that the turn wrote.
        TornTail,
        /// Each file is emptied that the runner filled and never synced.
        UnsyncedEmptied,
        /// A bystander gets the killed runner's pid.
        PidReused,
        LogsEmptied,
        LogsRemoved,
    }
}
