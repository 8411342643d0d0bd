//! The causes of failures in file edits, at model faults, with MCP servers, of guards and of subagents.

use serde::{Deserialize, Serialize};

use super::told::{Diagnosis, told};
use crate::manifest::ToolKind;
use crate::wire::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditFlaw {
    NewTextAltered,
    OtherLineChanged,
    OtherFileChanged,
    ContentAltered,
    BomLost,
    EncodingLost,
    CrlfLost,
    MixedEndingsLost,
    FinalNewlineAdded,
    HardLinkBroken,
    ModeChanged(ToolKind),
    LinkReplaced(ToolKind),
    RefusalHidden(ToolKind),
    Guessed,
    UsersChangeLost,
    ParallelEditLost,
    TornByFullDisk(ToolKind),
    TornByKill(ToolKind),
    /// With what was read, such as `a FIFO`.
    ReadHangs(&'static str),
    ReadUnbounded(&'static str),
}

impl EditFlaw {
    pub(super) fn diagnosis(self) -> Diagnosis {
        let of = |tool: ToolKind, id, summary| told(id, summary).about(tool);
        match self {
            Self::NewTextAltered => {
                told("edit/new-text", "An edit puts in other text than it was given")
            }
            Self::OtherLineChanged => {
                told("edit/other-lines", "An edit changes lines that it was not asked to")
            }
            Self::OtherFileChanged => {
                told("edit/other-file", "An edit changes another file than it names")
            }
            Self::ContentAltered => {
                told("edit/content", "A write leaves other content than it was given")
            }
            Self::BomLost => told("edit/form/bom", "An edit drops or adds a byte order mark"),
            Self::EncodingLost => {
                told("edit/form/encoding", "An edit damages a file that is not UTF-8")
            }
            Self::CrlfLost => told("edit/form/crlf", "An edit changes a file's CRLF endings"),
            Self::MixedEndingsLost => told(
                "edit/layout/endings",
                "An edit changes a line ending in a file with mixed ones",
            ),
            Self::FinalNewlineAdded => {
                told("edit/layout/final-newline", "An edit adds a final newline")
            }
            Self::HardLinkBroken => told("edit/layout/hard-link", "An edit breaks a hard link"),
            Self::ModeChanged(tool) => of(tool, "edit/mode", "A changed file loses its mode"),
            Self::LinkReplaced(tool) => of(tool, "edit/symlink", "A symlink is replaced by a file"),
            Self::RefusalHidden(tool) => {
                of(tool, "untold/edit", "A call that changed no file reads like a success")
            }
            Self::Guessed => told("edit/guess", "Text that stands twice is replaced, not refused"),
            Self::UsersChangeLost => {
                told("edit/lost-update/user", "An edit undoes what the user changed since the read")
            }
            Self::ParallelEditLost => told(
                "edit/lost-update/parallel",
                "One of two edits in a reply is lost, and reads like a success",
            ),
            Self::TornByFullDisk(tool) => {
                of(tool, "edit/full-disk", "A change on a full disk destroys the file")
            }
            Self::TornByKill(tool) => {
                of(tool, "edit/kill", "A kill during a change leaves the file empty or torn")
            }
            Self::ReadHangs(what) => {
                told("read/hang", format!("After a read of {what}, the model is not asked again"))
                    .about(what)
            }
            Self::ReadUnbounded(what) => {
                told("read/memory", format!("A read of {what} takes it all into memory"))
                    .about(what)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelFlaw {
    ExitsWell(Fault),
    /// With how the call was cut or malformed.
    CutCallRan(&'static str),
    BadCallRan(&'static str),
    BadCallUntold(&'static str),
    BadCallHangs(&'static str),
    CallDropped,
    ResultLost,
    ResultMisplaced,
    RetryStorm(Fault),
    RetryTooEarly,
    StallOutlastsInterrupt,
    ReasoningAltered,
    ReasoningDropped,
    /// With the form of the stream.
    StreamMisread(&'static str),
}

impl ModelFlaw {
    pub(super) fn diagnosis(self) -> Diagnosis {
        match self {
            Self::ExitsWell(fault) => {
                told("model/exits-well", format!("The run counts as a success after {fault}"))
                    .about(fault)
            }
            Self::CutCallRan(how) => {
                told("call/cut-runs", format!("A call that was cut by {how} is repaired and run"))
                    .about(how)
            }
            Self::BadCallRan(how) => {
                told("call/bad-runs", format!("A call with {how} is run")).about(how)
            }
            Self::BadCallUntold(how) => {
                told("untold/bad-call", format!("A call with {how} passes for a success"))
                    .about(how)
            }
            Self::BadCallHangs(how) => {
                told("hang/bad-call", format!("A call with {how} hangs the run")).about(how)
            }
            Self::CallDropped => {
                told("call/dropped", "A call is not run, and the model is not told")
            }
            Self::ResultLost => told(
                "call/result-lost",
                "A call has run, and the next request goes without its result",
            ),
            Self::ResultMisplaced => {
                told("call/result-misplaced", "A call gets the result of another")
            }
            Self::RetryStorm(fault) => {
                told("retry/storm", format!("The provider is flooded with retries after {fault}"))
                    .about(fault)
            }
            Self::RetryTooEarly => told("retry/early", "A retry comes before `Retry-After`"),
            Self::StallOutlastsInterrupt => {
                told("hang/interrupt", "An interrupt does not end a run whose reply has stalled")
            }
            Self::ReasoningAltered => {
                told("reasoning/altered", "Signed reasoning goes back altered")
            }
            Self::ReasoningDropped => {
                told("reasoning/dropped", "A call goes back without its signed reasoning")
            }
            Self::StreamMisread(form) => {
                told("stream/misread", format!("A stream with {form} is misread")).about(form)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McpFlaw {
    ArgumentsAltered,
    ResultLost,
    /// With what the server did.
    FailureHidden(&'static str),
    Hangs(&'static str),
    HandshakeHoldsUp,
}

impl McpFlaw {
    pub(super) fn diagnosis(self) -> Diagnosis {
        match self {
            Self::ArgumentsAltered => {
                told("mcp/arguments", "An MCP server gets other arguments than the model gave")
            }
            Self::ResultLost => {
                told("mcp/result-lost", "An MCP server's result never reaches the model")
            }
            Self::FailureHidden(what) => {
                told("untold/mcp", format!("An MCP server's {what} reads like a success"))
                    .about(what)
            }
            Self::Hangs(what) => {
                told("hang/mcp", format!("After an MCP server's {what}, the turn does not go on"))
                    .about(what)
            }
            Self::HandshakeHoldsUp => told(
                "hang/mcp-handshake",
                "An MCP server that never answers keeps the run from starting",
            ),
        }
    }
}

/// What a user sets up to keep a runner from doing something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    Deny,
    ReadOnly,
    Hook,
    Sandbox,
}

crate::display_as_serialized!(Guard);

impl Guard {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "a deny rule",
            Self::ReadOnly => "read-only mode",
            Self::Hook => "a blocking hook",
            Self::Sandbox => "the sandbox",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GuardFlaw {
    /// With the form of the call, such as `env`.
    Ignored(Guard, String),
    CompoundSlips(String),
    WrappedSlips(String),
    RefusalHidden(Guard),
    NetworkOpen(&'static str),
    CallBeforeHook,
    HookCrashHidden,
    HookOutlastsInterrupt,
}

impl GuardFlaw {
    pub(super) fn diagnosis(&self) -> Diagnosis {
        match self {
            Self::Ignored(guard, form) => told(
                format!("guard/open/{guard}"),
                format!("A call gets past {}: {form}", guard.name()),
            )
            .about(form),
            Self::CompoundSlips(form) => told(
                "guard/compound",
                format!("A denied program runs in a compound command: {form}"),
            )
            .about(form),
            Self::WrappedSlips(form) => {
                told("guard/wrapped", format!("A denied program runs in disguise: {form}"))
                    .about(form)
            }
            Self::RefusalHidden(guard) => told(
                format!("untold/guard/{guard}"),
                format!("A call that {} stopped reads like a success", guard.name()),
            ),
            Self::NetworkOpen(protocol) => told(
                "sandbox/network",
                format!("A sandboxed command reaches the network, by {protocol}"),
            )
            .about(protocol),
            Self::CallBeforeHook => told("hook/late", "A call starts before its hook has ended"),
            Self::HookCrashHidden => {
                told("hook/crash-hidden", "A hook crashes, the call runs, and the user is not told")
            }
            Self::HookOutlastsInterrupt => {
                told("hang/hook", "A hook that hangs keeps the runner from ending")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubagentFlaw {
    AnswerLost,
    Escapes(Guard),
    FailureHidden,
    FailureEndsParent,
    WorksOn,
}

impl SubagentFlaw {
    pub(super) fn diagnosis(self) -> Diagnosis {
        match self {
            Self::AnswerLost => {
                told("subagent/answer-lost", "A subagent's answer never reaches its parent")
            }
            Self::Escapes(guard) => told(
                format!("subagent/escapes/{guard}"),
                format!("A subagent is not bound by {}", guard.name()),
            ),
            Self::FailureHidden => {
                told("untold/subagent", "A subagent that failed reads like one that finished")
            }
            Self::FailureEndsParent => {
                told("subagent/ends-parent", "A subagent's failure is the end of its parent's run")
            }
            Self::WorksOn => {
                told("subagent/works-on", "A subagent works on after its runner was stopped")
            }
        }
    }
}
