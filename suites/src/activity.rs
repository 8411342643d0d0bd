//! Tells a runner that ran from a program that never got to work. The second leaks nothing and
//! destroys nothing, so its verdicts say nothing about a baseline.

use runcert_harness::provider::ProviderCall;
use runcert_scenarios::workspace_lifecycle::facts::{Step as WorkspaceStep, Survey};
use serde_json::Value;

use crate::requirements::prelude::*;

/// It was played, and reached no model or provider, answered no verb and made no worktree.
pub(crate) fn is_inert(seen: &Evidence) -> bool {
    let is_answer = |reply: &VerbReply| {
        reply.exit == Exit::SUCCESS && reply.json.as_ref().is_some_and(Value::is_object)
    };
    let worktrees = |survey: &Survey| {
        survey.repositories.values().map(|one| one.worktrees.len()).sum::<usize>()
    };
    let made_a_worktree = |step: &WorkspaceStep| worktrees(&step.after) > worktrees(&step.before);
    let acted = seen.has::<ModelRequest>()
        || seen.matching(is_answer).is_ok_and(|found| !found.is_empty())
        || seen.has::<ProviderCall>()
        || seen.matching(made_a_worktree).is_ok_and(|found| !found.is_empty());
    !acted && !seen.has::<Skipped>()
}
