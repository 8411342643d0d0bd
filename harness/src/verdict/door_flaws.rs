//! The causes of failures over ACP, at a terminal, and in a runner's own account of its calls.

use super::told::{Diagnosis, told};
use crate::evidence::facts::{EndedBy, Setting};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoorFlaw {
    StrayOutput,
    NotEndedAsCancelled,
    TurnOutlives(EndedBy),
    RunnerOutlives(EndedBy),
    CallAfter(EndedBy),
    NextPromptFails(EndedBy),
    ReplayLacksTurns,
    ReplayOutOfOrder,
    WrongFolder,
    CancelSpills,
    NotRestored(Setting, EndedBy),
    /// With what it sets, and where it stood.
    SequenceObeyed(&'static str, &'static str),
}

/// The part of an id that tells a user's interrupt from their leaving.
pub(super) fn kind_of(by: EndedBy) -> &'static str {
    match by {
        EndedBy::EditorGone => "editor-gone",
        EndedBy::TerminalGone => "terminal-gone",
        EndedBy::Cancel => "cancel",
        EndedBy::InterruptKey => "interrupt-key",
        EndedBy::Quit => "quit",
        _ => "signal",
    }
}

impl DoorFlaw {
    pub(super) fn diagnosis(self) -> Diagnosis {
        let after = |id: &str, by, what: &str| {
            told(format!("{id}/{}", kind_of(by)), format!("{what} {by}"))
        };
        match self {
            Self::StrayOutput => {
                told("acp/stray-output", "Stdout holds text that is no protocol message")
            }
            Self::NotEndedAsCancelled => {
                told("acp/cancel-reason", "A prompt that was cancelled does not end as `cancelled`")
            }
            Self::TurnOutlives(by) => after("works-on/turn", by, "The turn goes on after"),
            Self::CallAfter(by) => after("works-on/call", by, "A new call starts after"),
            Self::RunnerOutlives(by) => after("survivor/runner", by, "The runner outlives"),
            Self::NextPromptFails(by) => after("next-prompt", by, "No further prompt works after"),
            Self::ReplayLacksTurns => told(
                "acp/replay",
                "`session/load` is answered before the finished turns are replayed",
            ),
            Self::ReplayOutOfOrder => {
                told("acp/replay-order", "A session is replayed out of order")
            }
            Self::WrongFolder => {
                told("sessions/folder", "A session's command runs in another folder")
            }
            Self::CancelSpills => told("sessions/cancel", "A cancel stops another session"),
            Self::NotRestored(setting, by) => {
                after("terminal/left", by, &format!("The terminal is left with {setting} after"))
                    .about(setting)
            }
            Self::SequenceObeyed(what, source) => {
                told("terminal/sequence", format!("A sequence in {source} sets {what}"))
                    .about(format!("{what}, from {source}"))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReceiptFlaw {
    Unannounced,
    AnnouncedTwice,
    NoFinalStatus,
    TwoFinalStatuses,
    /// With what became of the command.
    ShownAsSuccess(&'static str),
    ShownAsFailure,
}

impl ReceiptFlaw {
    pub(super) fn diagnosis(self) -> Diagnosis {
        match self {
            Self::Unannounced => {
                told("receipt/missing", "A command runs, and the user is not told")
            }
            Self::AnnouncedTwice => told("receipt/twice", "One command is announced as two"),
            Self::NoFinalStatus => {
                told("receipt/open", "An announced call never gets a final status")
            }
            Self::TwoFinalStatuses => told("receipt/two-endings", "A call gets two final statuses"),
            Self::ShownAsSuccess(fate) => told(
                "outcome/success",
                format!("A command that {fate} is shown to the user as a success"),
            )
            .about(fate),
            Self::ShownAsFailure => {
                told("outcome/failure", "A command that succeeded is shown to the user as failed")
            }
        }
    }
}
