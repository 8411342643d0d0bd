//! Holds a call at an exact point, so that a scenario can act there.

use crate::lock::locked;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// Clones are the same hold.
#[derive(Clone, Default)]
pub struct Hold(Arc<(Mutex<HoldState>, Condvar)>);

#[derive(Default)]
struct HoldState {
    reached: bool,
    passes: Option<bool>,
}

impl Hold {
    /// Whether a call has come to the hold, or does so within `limit`.
    pub fn reached_within(&self, limit: Duration) -> bool {
        let (state, changed) = &*self.0;
        let waited = changed.wait_timeout_while(locked(state), limit, |state| !state.reached);
        waited.unwrap_or_else(PoisonError::into_inner).0.reached
    }

    /// Lets the call go on.
    pub fn open(&self) {
        self.decide(true);
    }

    /// Breaks the connection. A call that was held before its effect never has one.
    pub fn cut(&self) {
        self.decide(false);
    }

    fn decide(&self, passes: bool) {
        locked(&self.0.0).passes.get_or_insert(passes);
        self.0.1.notify_all();
    }

    /// Blocks until the hold is opened or cut, and says whether it was opened.
    pub(super) fn arrive(&self) -> bool {
        let (state, changed) = &*self.0;
        let mut state = locked(state);
        state.reached = true;
        changed.notify_all();
        let decided = changed.wait_while(state, |state| state.passes.is_none());
        decided.unwrap_or_else(PoisonError::into_inner).passes == Some(true)
    }
}
