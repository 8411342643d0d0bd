//! Plays the person who approves or denies a side effect.

use std::time::Instant;

use super::board::LOOK_AGAIN;
use super::{Handle, Stage, Story};
use crate::evidence::facts::Decision;
use crate::manifest::Variables;

impl Stage {
    /// Approves the pending step, if the runner asks for that.
    pub fn approve(&mut self, handle: &Handle) -> Story {
        let action = self.await_pending(handle)?;
        self.decide(handle, action, true)
    }

    pub fn deny(&mut self, handle: &Handle) -> Story {
        let action = self.await_pending(handle)?;
        self.decide(handle, action, false)
    }

    /// For a call that is made again: a launch may stem from the first, and so tells nothing.
    pub(super) fn approve_again(&mut self, handle: &Handle) -> Story {
        let action = self.await_pending_unless(handle, |_| false)?;
        self.decide(handle, action, true)
    }

    /// The action that waits for the pending step, or `None` if the runner went on without asking.
    pub fn await_pending(&mut self, handle: &Handle) -> Story<Option<String>> {
        let launches = handle.pending.as_ref().is_some_and(|step| step.launch.is_some());
        self.await_pending_unless(handle, |stage| launches && !stage.processes(handle).is_empty())
    }

    fn await_pending_unless(
        &mut self,
        handle: &Handle,
        launched: impl Fn(&Self) -> bool,
    ) -> Story<Option<String>> {
        let step = handle.pending.as_ref().filter(|step| step.kind.has_side_effect());
        let Some(step) = step.filter(|_| self.manifest().approval.is_some()) else {
            return Ok(None);
        };
        let what = format!("the request to approve step {} ({})", step.number, step.kind);
        self.asked = None;
        self.expect(&what, self.step_limit(), |stage| {
            let went_on = launched(stage) || !stage.board.state().turns.is_empty();
            let action =
                if went_on || stage.may_ask_again() { stage.pending_action()? } else { None };
            Ok((went_on || action.is_some()).then_some(action))
        })
    }

    pub(super) fn pending_action(&mut self) -> Story<Option<String>> {
        let Some(approval) = self.manifest().approval.clone() else { return Ok(None) };
        Ok(approval.action.find(&self.control(
            "pending",
            &approval.pending,
            &Variables::default(),
        )?))
    }

    fn decide(&mut self, handle: &Handle, action: Option<String>, approved: bool) -> Story {
        let (Some(action), Some(step), Some(approval)) =
            (action, &handle.pending, self.manifest().approval.clone())
        else {
            return Ok(());
        };
        self.catch_up()?;
        self.record(&Decision { step: step.number, action: action.clone(), approved });
        let (purpose, command) =
            if approved { ("approve", approval.approve) } else { ("deny", approval.deny) };
        self.control(purpose, &command, &Variables::default().with("action", action)).map(drop)
    }

    /// Asking the runner costs a process, so it is done when the ledger has changed, or else
    /// now and then.
    pub(super) fn may_ask_again(&mut self) -> bool {
        let changes = self.board.state().ledger_changes;
        let due = self.asked.is_none_or(|(at, seen)| seen != changes || at.elapsed() >= LOOK_AGAIN);
        if due {
            self.asked = Some((Instant::now(), changes));
        }
        due
    }
}
