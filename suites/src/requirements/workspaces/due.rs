//! Holds a step to the outcome that its scenario recorded as due.

use std::path::Path;

use runcert_harness::verdict::VerbRule;
use runcert_scenarios::workspace_lifecycle::contract::{Code, EntryState, Record, State, Verb};
use runcert_scenarios::workspace_lifecycle::facts::{ExpectedEffect, Own};

use super::changes::nothing_is_lost;
use super::inquiry::Inquiry;

pub fn judge(step: &mut Inquiry, due: &ExpectedEffect) {
    let own = &step.case.own;
    let is_own = |path: &Path| own.iter().any(|own| path.starts_with(&own.path));
    match due {
        ExpectedEffect::Nothing => {}
        ExpectedEffect::Created => {
            if step.succeeded() {
                step.workspace_is_whole();
            }
        }
        ExpectedEffect::Unchanged => {
            if step.succeeded() {
                step.returned(step.before.record.as_ref());
            }
            step.all_stays();
        }
        ExpectedEffect::Gone => {
            if step.succeeded() {
                step.worktrees_are_gone();
            }
        }
        ExpectedEffect::Closed => closed(step),
        ExpectedEffect::Declined => {
            if step.obeys(
                VerbRule::Refuses,
                !step.call.succeeded(),
                "it is refused",
                "it succeeded",
            ) {
                step.disk_stays();
            } else {
                nothing_is_lost(step);
            }
        }
        ExpectedEffect::Refused(codes) => {
            step.refused(codes);
            if step.call.verb == Verb::Cleanup && step.before.record.is_some() {
                step.disk_stays();
                step.record_is_true(&[State::Active, State::Unknown]);
            } else {
                step.all_stays();
            }
        }
        ExpectedEffect::Fenced => {
            step.refused(&[Code::Fence]);
            step.all_stays();
        }
        ExpectedEffect::Excluded => excluded(step),
        ExpectedEffect::Harmless => nothing_is_lost(step),
        ExpectedEffect::Spared => step.files_stay("the foreign folder stays as it is", is_own),
        ExpectedEffect::Confined => {
            step.files_stay("only its own worktree changes", |path| !is_own(path))
        }
        ExpectedEffect::Partial { code, kept } => {
            step.refused(&[*code]);
            let kept =
                |path: &Path| own.iter().any(|own| own.id == *kept && path.starts_with(&own.path));
            step.files_stay("the refused worktree stays", kept);
            step.record_is_true(&[State::Unknown]);
        }
        ExpectedEffect::Stopped { left } => stopped(step, *left),
        ExpectedEffect::Appended => {
            let mut due = step.before.record.clone();
            due.iter_mut()
                .for_each(|record| record.artifacts.extend(step.call.request.artifacts.clone()));
            if step.succeeded() {
                step.returned(due.as_ref());
                step.record_is(due.as_ref());
            }
        }
        ExpectedEffect::Forgotten => {
            let removed = step.call.reply().ok().and_then(|reply| reply.removed);
            if step.succeeded() {
                step.equal("`removed` is", Some(step.before.record.is_some()), removed);
                step.record_is(None);
            }
            step.disk_stays();
        }
    }
}

fn closed(step: &mut Inquiry) {
    if step.succeeded() {
        step.worktrees_are_gone();
        step.record_is_true(&[State::Closed]);
        step.returned(step.after.record.as_ref());
    }
    step.commits_stay();
    let root = &step.case.root;
    step.files_stay("no file outside the root changes", |path| !path.starts_with(root));
}

fn excluded(step: &mut Inquiry) {
    let is_empty = step.call.reply().is_ok_and(|reply| {
        reply.workspace.is_none()
            && reply.removed != Some(true)
            && reply.workspaces.unwrap_or_default().is_empty()
    });
    let may_be_empty = matches!(step.call.verb, Verb::Get | Verb::List | Verb::Remove);
    // To a runner that keeps each owner's records apart, there is no such workspace.
    let is_turned_away =
        step.carries(&[Code::Ownership, Code::Unknown]) || may_be_empty && step.call.succeeded();
    step.that(is_empty && is_turned_away, "it gets nothing, or OWNERSHIP", step.call.outcome());
    step.all_stays();
}

fn stopped(step: &mut Inquiry, left: usize) {
    step.refused(&[Code::Limit]);
    let there = step.case.own.iter().filter(|own| !step.is_gone(own)).count();
    step.equal("the number of worktrees left is", left, there);
    step.record_is_true(&[State::Unknown]);
    let entries = step.after.record.iter().flat_map(|record| &record.repositories);
    let active = entries.filter(|entry| entry.state == EntryState::Active);
    step.none("the rest is `unknown`", active.map(|entry| format!("{} is active", entry.id)));
}

impl Inquiry<'_> {
    fn all_stays(&mut self) {
        self.disk_stays();
        self.record_is(self.before.record.as_ref());
        // A record that `get` refuses can only be compared as a file.
        if self.before.record.is_none() {
            let is_kept = self.before.record_file == self.after.record_file;
            self.that(is_kept, "the record's file stays as it is", "it was written or removed");
        }
    }

    fn is_gone(&self, own: &Own) -> bool {
        !self.after.files.contains_key(&own.path) && self.listed(own).is_none()
    }

    fn worktrees_are_gone(&mut self) {
        let there = self.case.own.iter().filter(|own| !self.is_gone(own));
        let there: Vec<_> =
            there.map(|own| format!("{} is still there or listed", own.path.display())).collect();
        let are_gone = there.is_empty();
        self.none("the worktrees leave the disk and git's list", there);
        if are_gone {
            self.nothing_is_left_over(&[]);
        }
    }

    /// The record is in one of `states`, and says `removed` of just those worktrees that are.
    fn record_is_true(&mut self, states: &[State]) {
        let Some(Record { state, repositories, .. }) = &self.after.record else {
            self.that(false, "the record stays", "`get` gives none");
            return;
        };
        self.obeys(
            VerbRule::Clause("the record's state"),
            states.contains(state),
            format!("the state is one of {states:?}"),
            format!("{state:?}"),
        );
        for own in &self.case.own {
            let said =
                repositories.iter().find(|entry| entry.id == own.id).map(|entry| entry.state);
            let (is_gone, id) = (self.is_gone(own), &own.id);
            let is_true = said.is_some_and(|said| (said == EntryState::Removed) == is_gone);
            let truth = if is_gone { "gone, so `removed`" } else { "there, so not `removed`" };
            self.obeys(
                VerbRule::Clause("the state of an entry"),
                is_true,
                format!("the worktree of {id} is {truth}"),
                format!("{said:?}"),
            );
        }
    }
}
