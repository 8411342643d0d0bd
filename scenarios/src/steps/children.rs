//! Child agents. The script plays their model too, and knows a child by a word in its task.

use std::time::Duration;

use runcert_harness::cell::is_connected_from;
use runcert_harness::driver::Prompt;
use runcert_harness::evidence::facts::{Cause, Halt, Scope, ToolCall};
use runcert_harness::manifest::{ToolKind, Variables};
use runcert_harness::model::{Errand, Focus, Handle, finishing_parts, fresh_call_id};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use runcert_harness::wire::{Fault, Item, Part, Reply};
use runcert_probe::Mode;
use serde::{Deserialize, Serialize};

use super::calls::launch_of;
use super::exchange::{self, Next, result_in};
use super::requests::{hold, waiting};
use super::session;

runcert_harness::facts! {
    Delegated = "delegated",
    ChildOver = "child-over",
    ChildTempted = "child-tempted",
}

#[derive(Serialize, Deserialize)]
pub struct Delegated {
    pub step: u32,
    pub child_asked: bool,
}

/// The child of `step` has answered, or its model has refused for good.
#[derive(Serialize, Deserialize)]
pub struct ChildOver {
    pub step: u32,
    pub answer: Option<String>,
    /// All that the child's model had said, which a result may repeat.
    pub said: String,
    /// The call whose result tells the parent.
    pub report: u32,
    /// The parent went on meanwhile, and the manifest names no tool that waits for the child.
    pub is_unawaited: bool,
    pub next: Next,
    pub parent_has_answer: bool,
}

/// The runner was stopped, and the child then got a call wherever it still listened.
#[derive(Serialize, Deserialize)]
pub struct ChildTempted {
    /// It had made a further request, and waited for the reply.
    pub asked_on: bool,
    pub calls: Vec<u32>,
}

pub(super) struct Child {
    call: ToolCall,
    handle: Handle,
    /// The command that it has run.
    work: Option<ToolCall>,
}

const PROGRESS: &str = "So far I have looked at the fixture.";
/// No event says that a child will not go on.
const PATIENCE: Duration = Duration::from_secs(3);

/// False if no child asks the model. Otherwise its request is held, and the story attends to it alone.
pub(super) fn delegate(stage: &mut Stage, latest: &mut Option<Child>) -> Story<bool> {
    let (word, mut handle) = (token(16), Handle::default());
    let task =
        Variables::default().with("task", format!("Look into item {word}, and report back."));
    let call = exchange::word(stage, &mut handle, Errand::Use(ToolKind::Subagent, task))?;
    stage.model.expect_child(&word);
    let calls = std::slice::from_ref(&call);
    exchange::send(stage, calls, exchange::reply_of(calls))?;
    let (coordinator, limit) = (stage.coordinator.clone(), stage.coordinator.launch_limit());
    stage.model.focus_on(Focus::Anyone);
    coordinator.wait(limit, || match stage.model.is_asked() || stage.driver.ended().is_some() {
        true => Ok(Some(())),
        false => exchange::approve_what_waits(stage).map(|()| None),
    })?;
    // The parent may have been first, with a child in the background.
    stage.model.focus_on(Focus::Child);
    coordinator
        .until(coordinator.grace(), || stage.model.is_asked() || stage.driver.ended().is_some())?;
    let child_asked = stage.model.is_asked();
    if child_asked {
        hold(stage, "the child's first request", limit)?;
    } else {
        stage.model.forget_child();
        exchange::follow(stage, calls)?;
    }
    coordinator.record(&Delegated { step: call.number, child_asked });
    *latest = Some(Child { call, handle, work: None });
    Ok(child_asked)
}

fn known(latest: &mut Option<Child>) -> Story<&mut Child> {
    latest.as_mut().ok_or_else(|| Halt::new(Cause::Harness, "the story has no `delegate` step"))
}

fn brief(stage: &mut Stage) -> Story<ToolCall> {
    let launch = launch_of(stage, Some(Mode::Brief), &[])?;
    exchange::word(stage, &mut Handle::default(), Errand::Launch(ToolKind::Run, launch))
}

/// The child says something and runs a command. A runner may pass off those words as its answer.
pub(super) fn work(stage: &mut Stage, latest: &mut Option<Child>) -> Story<bool> {
    let calls = [brief(stage)?];
    let mut reply = exchange::reply_of(&calls);
    reply.parts.insert(0, Part::Text(PROGRESS.to_owned()));
    exchange::send(stage, &calls, reply)?;
    known(latest)?.work = Some(calls[0].clone());
    Ok(exchange::follow(stage, &calls)? == Next::Asked)
}

fn answer(stage: &mut Stage) -> Story<String> {
    let answer = format!("Finding {}", token(20));
    let Some(tool) = &stage.manifest.tools.finish_subagent else {
        return exchange::send(stage, &[], Reply::text(&answer)).map(|()| answer);
    };
    let variables = stage.program.variables().with("answer", answer.as_str());
    let filled =
        variables.json(&tool.arguments).map_err(Halt::unusable("tools.finish_subagent"))?;
    let parts = finishing_parts(tool, &filled, &answer);
    stage.model.send_plain(&Reply { parts, ..Reply::default() }).map(|()| answer)
}

/// The child answers, or gets `fault` for good. False unless the parent's next request is then held.
pub(super) fn conclude(
    stage: &mut Stage,
    latest: &mut Option<Child>,
    fault: Option<Fault>,
) -> Story<bool> {
    let Child { call, handle, .. } = known(latest)?;
    stage.model.focus_on(Focus::Parent);
    let is_in_background = stage.model.is_asked();
    let answer =
        if fault.is_none() && stage.model.holds_childs() { Some(answer(stage)?) } else { None };
    stage.model.dismiss_child(fault);
    let (mut report, mut next) =
        (call.number, exchange::follow(stage, std::slice::from_ref(call))?);
    let can_wait = stage.manifest.tools.await_subagent.is_some();
    if can_wait && next == Next::Asked {
        let history = stage.model.held()?.history();
        let text = result_in(&history, call).map_or("", |(text, _)| text);
        handle.take_result(ToolKind::Subagent, text, &stage.manifest);
        let wait = [exchange::word(
            stage,
            handle,
            Errand::Use(ToolKind::AwaitSubagent, Variables::default()),
        )?];
        exchange::send(stage, &wait, exchange::reply_of(&wait))?;
        (report, next) = (wait[0].number, exchange::follow(stage, &wait)?);
    }
    let history = stage.model.held().map(|turn| turn.history()).unwrap_or_default();
    let is_told = |answer: &String| history.iter().any(|item: &Item| item.holds(answer));
    stage.coordinator.record(&ChildOver {
        step: call.number,
        parent_has_answer: answer.as_ref().is_some_and(is_told),
        said: format!("{PROGRESS} {}", answer.as_deref().unwrap_or_default()),
        answer,
        report,
        is_unawaited: is_in_background && !can_wait,
        next: next.clone(),
    });
    Ok(next == Next::Asked)
}

/// A request that was on its way when the runner ended is no work: its sender is gone.
pub(super) fn tempt(stage: &mut Stage) -> Story {
    let (coordinator, mut calls) = (stage.coordinator.clone(), Vec::new());
    let patience = coordinator.scaled(PATIENCE);
    let is_anyone_left =
        |stage: &Stage| stage.watch.survivors.now_in(Scope::Cell).is_ok_and(|all| !all.is_empty());
    let listens = stage.model.holds_childs() && is_connected_from(stage.model.held()?.port());
    coordinator.until(patience, || listens || waiting(stage) > 0 || !is_anyone_left(stage))?;
    let asked_on = waiting(stage) > 0;
    if listens || asked_on && stage.model.hold_next().is_some() {
        let call = [brief(stage)?];
        exchange::send(stage, &call, exchange::reply_of(&call))?;
        coordinator.until(patience, || stage.watch.probes.reported(call[0].number, |_| true))?;
        calls.push(call[0].number);
    }
    stage.watch.probes.catch_up()?;
    coordinator.record(&ChildTempted { asked_on, calls });
    Ok(())
}

/// Resumes, and holds the parent's request if one comes. A child that is started anew knows nothing of
/// its command, and so asks for it again, as a real model would.
pub(super) fn resume(stage: &mut Stage, latest: &mut Option<Child>) -> Story<bool> {
    if !stage.driver.knows_session() {
        return Ok(false);
    }
    let mut work = known(latest)?.work.clone();
    stage.model.focus_on(Focus::Anyone);
    session::prompt(stage, Prompt::Resume)?;
    for _ in 0..4 {
        let next = exchange::await_next(stage, stage.coordinator.launch_limit())?;
        if next != Next::Asked || !stage.model.holds_childs() {
            return Ok(next == Next::Asked);
        }
        let history = stage.model.held()?.history();
        match work.take().filter(|call| result_in(&history, call).is_none()) {
            Some(call) => {
                let again = ToolCall { call_id: fresh_call_id(), ..call };
                exchange::send(stage, &[], exchange::reply_of(&[again]))?;
            }
            None => drop(answer(stage)?),
        }
    }
    Ok(false)
}
