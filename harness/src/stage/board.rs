//! Where the cell's threads post what they see, and where the story waits for it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use runcert_probe::Shape;

use super::model::Turn;
use crate::cell::Process;
use crate::evidence::facts::{Exit, Probe};

/// Some changes announce themselves to no one, such as a daemon's answer to `pending`.
pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct State {
    version: u64,
    pub(super) turns: VecDeque<Turn>,
    /// The story has no more to say, and each request gets a short closing text.
    pub(super) autopilot: bool,
    pub(super) requests: u32,
    pub(super) request_bytes: usize,
    /// Why the latest request was not taken as a turn.
    pub(super) clue: Option<String>,
    pub(super) reports: Vec<Probe>,
    pub(super) probes: Vec<Located>,
    /// The step that a probe belongs to when its command line names none.
    pub(super) unnamed_step: u32,
    pub(super) witness_marks: u64,
    pub(super) ledger_changes: u64,
    pub(super) trace: super::crash::Trace,
    pub(super) exits: HashMap<u32, Exit>,
}

/// A process of the probe.
#[derive(Clone)]
pub(super) struct Located {
    pub(super) step: u32,
    pub(super) shape: Shape,
    pub(super) process: Process,
}

#[derive(Clone, Default)]
pub(super) struct Board(Arc<(Mutex<State>, Condvar)>);

impl Board {
    /// For looking, and for changes that no one waits for.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn post<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        state.version += 1;
        self.0.1.notify_all();
        change(&mut state)
    }

    /// Wakes the story once `block` has returned.
    pub(super) fn post_after<T>(&self, block: impl FnOnce() -> T) {
        block();
        self.post(|_| ());
    }

    pub(super) fn version(&self) -> u64 {
        self.state().version
    }

    /// Returns at the first post after version `seen`, at `deadline`, or when it is time to look again.
    pub(super) fn await_change(&self, seen: u64, deadline: Instant) {
        let limit = deadline.saturating_duration_since(Instant::now()).min(LOOK_AGAIN);
        drop(self.0.1.wait_timeout_while(self.state(), limit, |state| state.version == seen));
    }
}
