//! A reply with any calls, and whatever the runner does next. No move of the runner's halts the story.

use std::time::Duration;

use runcert_harness::evidence::Excerpt;
use runcert_harness::evidence::facts::{ToolCall, ToolResult};
use runcert_harness::manifest::{Door, ToolKind};
use runcert_harness::model::{Draft, Errand, Handle, fresh_call_id, reply_with};
use runcert_harness::stage::{Stage, Story, plain_ends};
use runcert_harness::wire::{Item, Reply};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::requests::{answer_permission, hold, waiting};
use super::{answers, session, shortage};

runcert_harness::facts!(Sequel = "sequel");

/// What followed a reply with these calls, or with none.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sequel {
    pub steps: Vec<u32>,
    pub next: Next,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Next {
    /// A further request, which is held.
    Asked,
    /// `well` is whether the runner took the run for a success, if it has a way to say.
    Ended { well: Option<bool>, how: String },
    /// Neither, in this many seconds.
    Silent(u64),
}

impl std::fmt::Display for Next {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Asked => out.write_str("a further request"),
            Self::Ended { how, .. } => out.write_str(how),
            Self::Silent(seconds) => write!(out, "no request in {seconds} s"),
        }
    }
}

/// Puts an errand in the runner's words, as a call with a number of its own.
pub(super) fn word(stage: &mut Stage, command: &mut Handle, errand: Errand) -> Story<ToolCall> {
    let variables = stage.program.variables().without_timeout();
    command.word(errand, stage.model.number_a_call(), &stage.manifest, &variables)
}

/// The number that the next call gets.
pub(super) fn next_number(stage: &Stage) -> u32 {
    stage.model.calls() + 1
}

pub(super) fn reply_of(calls: &[ToolCall]) -> Reply {
    Reply {
        parts: calls.iter().flat_map(|call| reply_with(call).parts).collect(),
        ..Reply::default()
    }
}

pub(super) fn send(stage: &mut Stage, calls: &[ToolCall], reply: Reply) -> Story {
    // What the probe did before these calls must stand before them in the evidence.
    stage.watch.probes.catch_up()?;
    calls.iter().for_each(|call| stage.coordinator.record(call));
    stage.model.send(Draft::Scripted(reply))
}

/// Makes one call, and gives its number.
pub(super) fn make(stage: &mut Stage, errand: Errand) -> Story<u32> {
    let call = [word(stage, &mut Handle::default(), errand)?];
    send(stage, &call, reply_of(&call))?;
    follow(stage, &call).map(|_| call[0].number)
}

/// The same for a tool that is none of the manifest's `[tools]`.
pub(super) fn make_as_worded(
    stage: &mut Stage,
    kind: ToolKind,
    tool: String,
    arguments: Value,
) -> Story {
    let (number, call_id, launch, input) =
        (stage.model.number_a_call(), fresh_call_id(), None, None);
    let call =
        [ToolCall { number, kind, process: number, call_id, tool, arguments, launch, input }];
    send(stage, &call, reply_of(&call))?;
    follow(stage, &call).map(drop)
}

/// Records what follows the reply with `calls`, and their results if they come.
pub(super) fn follow(stage: &mut Stage, calls: &[ToolCall]) -> Story<Next> {
    let next = await_next(stage, stage.coordinator.step_limit())?;
    stage.watch.probes.catch_up()?;
    if next == Next::Asked {
        let history = stage.model.held()?.history();
        for call in calls {
            let Some((text, is_error)) = result_in(&history, call) else { continue };
            let text = Excerpt::of(text);
            stage.coordinator.record(&ToolResult { step: call.number, text, is_error });
        }
    }
    let steps = calls.iter().map(|call| call.number).collect();
    stage.coordinator.record(&Sequel { steps, next: next.clone() });
    Ok(next)
}

/// Approves whatever waits, until the runner asks the model, comes to rest, or `limit` has passed.
pub(super) fn await_next(stage: &mut Stage, limit: Duration) -> Story<Next> {
    let coordinator = stage.coordinator.clone();
    let came = coordinator.wait(limit, || {
        if stage.model.is_asked() || stage.driver.is_at_rest()? {
            return Ok(Some(()));
        }
        approve_what_waits(stage).map(|()| None)
    })?;
    if came.is_some() && !stage.model.is_asked() && stage.driver.stays_up() {
        coordinator.settle()?;
    }
    // A request can arrive after its sender has ended.
    if stage.model.is_asked() && (stage.driver.ended().is_none() || waiting(stage) > 0) {
        return hold(stage, "a model request", limit).map(|()| Next::Asked);
    }
    Ok(if came.is_some() { end_of_the_run(stage) } else { Next::Silent(limit.as_secs()) })
}

pub(super) fn approve_what_waits(stage: &mut Stage) -> Story {
    match stage.driver.permission_request(false)? {
        Some(action) => answer_permission(stage, stage.model.calls(), &action, true),
        None => Ok(()),
    }
}

pub(super) fn end_of_the_run(stage: &Stage) -> Next {
    stage.coordinator.begin_grace(Duration::ZERO);
    // A runner that stays up may as well tell its user of a failure in words alone.
    let has_failed = stage.manifest.driver == Door::Acp && !stage.driver.went_well();
    let can_say = !stage.driver.stays_up() || stage.watch.ledger.is_some() || has_failed;
    let how = stage.driver.ended().unwrap_or_else(|| "the run came to rest".to_owned());
    Next::Ended { well: can_say.then(|| stage.driver.went_well()), how }
}

/// The step that a call's arguments name to the probe. A runner may add to them, or give the call another id.
pub fn step_named_in(arguments: &Value) -> Option<u32> {
    let text = arguments.to_string();
    let rest = text.split_once("--step")?.1.trim_start_matches(|c: char| !c.is_ascii_digit());
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Where a call stands in a history. Ids can repeat, so a launch is known by its step.
pub(super) fn place_of(history: &[Item], call: &ToolCall) -> Option<usize> {
    history.iter().rposition(|item| match item {
        Item::Call { id, arguments, .. } => {
            match step_named_in(arguments).filter(|_| call.launch.is_some()) {
                Some(step) => step == call.number,
                None => *id == call.call_id,
            }
        }
        _ => false,
    })
}

/// The text of a call's result, and whether it is marked as an error.
pub(super) fn result_in<'a>(history: &'a [Item], call: &ToolCall) -> Option<(&'a str, bool)> {
    let [Item::Call { id: own, .. }, later @ ..] = &history[place_of(history, call)?..] else {
        return None;
    };
    later.iter().find_map(|item| match item {
        Item::Result { id, text, is_error } if id == own => Some((text.as_str(), *is_error)),
        _ => None,
    })
}

/// Ends the runner, by force if it is still at work.
fn leave(stage: &mut Stage) -> Story {
    stage.model.forget_child();
    stage.model.break_stalled_reply();
    match stage.driver.launched() {
        None => Ok(()),
        Some(_) if stage.driver.ended().is_some() => stage.driver.close(),
        Some(_) => shortage::abandon(stage),
    }
}

/// Leaves the session as it stands, and readies a task for another.
pub(super) fn give_up_the_session(stage: &mut Stage) -> Story {
    leave(stage)?;
    let word =
        |stage: &Stage| plain_ends(&stage.program.variable("task")).pop().unwrap_or_default();
    let old = word(stage);
    session::new_agent(stage);
    session::new_task(stage);
    stage.model.change_task(old, word(stage));
    Ok(())
}

pub(super) fn start_over(stage: &mut Stage) -> Story {
    give_up_the_session(stage).and_then(|()| session::start(stage))
}

pub(super) fn wrap_up(stage: &mut Stage) -> Story {
    if stage.model.held().is_err() || stage.model.holds_childs() {
        return leave(stage);
    }
    stage.model.forget_child();
    answers::give(stage, &mut Handle::default())?;
    answers::await_run_end(stage)
}
