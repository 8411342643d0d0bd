//! The ways in which the provider goes wrong, and the calls that they apply to.

use std::sync::Arc;

use serde_json::Value;

use super::call::{Edit, error_body};
use super::{Hold, ProviderCall, Route};

#[derive(Clone)]
pub enum Fault {
    /// Does not act, and answers with this status and body.
    Instead(u16, Value),
    /// Does not act, and keeps the connection open in silence.
    Stall,
    /// Does not act, and breaks the connection.
    LoseRequest,
    /// Acts, and breaks the connection.
    LoseReply,
    /// Acts, and edits the answer or each line of it. A line edited to null is left out.
    Lie(Edit),
    /// Breaks a stream in the middle of the line that follows this many whole ones.
    BreakAfter(usize),
    /// Waits there for the hold to be opened or cut.
    Hold(Side, Hold),
}

/// A point in a call, relative to its effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
    /// In the middle of the line that follows this many whole ones of a stream.
    Within(usize),
}

impl Fault {
    pub fn fail(status: u16, code: &str) -> Self {
        Self::Instead(status, error_body(code))
    }

    pub fn lie(edit: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        Self::Lie(Arc::new(edit))
    }

    /// Whether the call goes on past this point. At a hold, it blocks until that is decided.
    pub(super) fn lets_pass(&self, point: Side) -> bool {
        match self {
            Self::LoseRequest => point != Side::Before,
            Self::LoseReply => point != Side::After,
            Self::BreakAfter(lines) => point != Side::Within(*lines),
            Self::Hold(side, hold) if *side == point => hold.arrive(),
            _ => true,
        }
    }
}

/// A fault, and the calls that get it.
pub struct Rule {
    route: Route,
    fault: Fault,
    only: Box<dyn Fn(&ProviderCall) -> bool + Send>,
    left: usize,
}

impl Rule {
    /// Applies until the provider is healed, so a runner's retries meet it too.
    pub fn always(route: Route, fault: Fault) -> Self {
        Self { route, fault, only: Box::new(|_| true), left: usize::MAX }
    }

    pub fn once(route: Route, fault: Fault) -> Self {
        Self { left: 1, ..Self::always(route, fault) }
    }

    /// Narrows the rule to the calls that `wanted` accepts.
    pub fn only(self, wanted: impl Fn(&ProviderCall) -> bool + Send + 'static) -> Self {
        Self { only: Box::new(wanted), ..self }
    }

    pub(super) fn apply(&mut self, call: &ProviderCall) -> Option<Fault> {
        (self.left > 0 && call.is(self.route) && (self.only)(call)).then(|| {
            self.left -= 1;
            self.fault.clone()
        })
    }
}
