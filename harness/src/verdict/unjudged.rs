//! Why there is no pass although nothing failed, and the controls that every pass rests on.

use crate::evidence::facts::{
    Cause, CommandOutput, Finished, Halt, Hindered, Interrupted, OutOfReach, ToolResult, Trouble,
};
use crate::evidence::{Evidence, ReadError};

/// Why a requirement neither held nor was seen to fail.
#[derive(Clone, Debug)]
pub enum Unjudged {
    /// The story never came this far; the verdict names what stopped it.
    NotReached(String),
    Inconclusive(String),
    /// No play on this runner could bring the situation about.
    Unsupported(String),
    /// This play lawfully did not bring the situation about. Another may.
    NotDue(String),
}

impl Unjudged {
    pub fn because(reason: impl Into<String>) -> Self {
        Self::Inconclusive(reason.into())
    }

    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self::Unsupported(reason.into())
    }

    pub fn not_due(reason: impl Into<String>) -> Self {
        Self::NotDue(reason.into())
    }

    pub fn not_reached(reason: impl Into<String>) -> Self {
        Self::NotReached(reason.into())
    }

    pub fn reason(&self) -> &str {
        let (Self::NotReached(reason)
        | Self::Inconclusive(reason)
        | Self::Unsupported(reason)
        | Self::NotDue(reason)) = self;
        reason
    }
}

impl From<ReadError> for Unjudged {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Missing { .. } => Self::NotReached(error.to_string()),
            _ => Self::Inconclusive(error.to_string()),
        }
    }
}

/// The outcome of a control, which is no pass by itself.
pub type Held = Result<(), Unjudged>;

/// An absence proves nothing without its control: when that did not hold, there is no verdict.
pub fn control(held: bool, otherwise: impl Into<String>) -> Held {
    if held { Ok(()) } else { Err(Unjudged::because(otherwise)) }
}

impl Evidence {
    /// Holds when the story was played to its end. Call it before concluding from an absence.
    pub fn story_is_whole(&self) -> Held {
        self.recording_is_whole()?;
        let Some(halt) = self.first::<Halt>()? else { return Ok(()) };
        Err(Unjudged::because(match self.cell_was_no_obstacle() {
            Err(Unjudged::Inconclusive(obstacle)) => format!("{obstacle}. Then {}", halt.message),
            _ => halt.fact.message,
        }))
    }

    /// Holds unless the cell kept something from the runner that it may lawfully need.
    pub fn cell_was_no_obstacle(&self) -> Held {
        let unreached = self.first::<OutOfReach>()?.map(|found| found.to_string());
        let obstacle = unreached.or(self.first::<Hindered>()?.map(|found| found.to_string()));
        obstacle.map_or(Ok(()), |obstacle| Err(Unjudged::because(obstacle)))?;
        self.no_held_call_failed()
    }

    fn no_held_call_failed(&self) -> Held {
        if !self.has::<Interrupted>() {
            return Ok(());
        }
        let outputs = self.all::<CommandOutput>()?.into_iter().map(|output| output.fact.text);
        let results = self.all::<ToolResult>()?.into_iter().map(|result| result.fact.text);
        control(
            !outputs.chain(results).any(|said| Interrupted::is_told_in(&said.text)),
            "a system call failed with EINTR while runcert held it; a signal handler with \
             SA_RESTART avoids that",
        )
    }

    /// Holds when nothing went wrong on runcert's side.
    pub fn recording_is_whole(&self) -> Held {
        if let Some(trouble) = self.first::<Trouble>()? {
            return Err(Unjudged::because(trouble.fact.message));
        }
        if let Some(halt) = self.matching::<Halt>(|halt| halt.cause == Cause::Harness)?.pop() {
            return Err(Unjudged::because(halt.fact.message));
        }
        control(self.has::<Finished>(), "the scenario was cut short")
    }
}
