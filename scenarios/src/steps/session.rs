//! Prompts and resumes.

use std::time::{Duration, Instant};

use runcert_harness::driver::Prompt;
use runcert_harness::evidence::facts::{Cause, Exit, FurtherTask};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story, awkward_text};

use super::answers::await_rest;
use super::facts::{RivalResumes, SessionKept};
use super::notes::Notes;
use super::requests::{
    approve_until_asked, halt, hold, hold_unless_at_rest, is_asked_within, overdue, waiting,
};

pub(super) fn new_task(stage: &Stage) {
    let (opening, closing) =
        (format!("Work on ticket {}", token(16)), format!("Reference {}", token(16)));
    stage.program.set("task", awkward_text(&opening, &stage.varied.task, &closing));
}

pub(super) fn plain_text(stage: &mut Stage, notes: &mut Notes, on: bool) {
    let varied = &mut stage.varied;
    if on {
        notes.drawn.get_or_insert_with(|| varied.clone());
        (varied.task, varied.output, varied.answer) = Default::default();
    } else if let Some(drawn) = notes.drawn.take() {
        *varied = drawn;
    }
}

pub(super) fn new_agent(stage: &Stage) {
    stage.program.set("agent_id", format!("agent-{}", token(12)));
}

pub(super) fn start(stage: &mut Stage) -> Story {
    hand_over_a_task(stage, Prompt::NewSession)?;
    if stage.manifest.daemon.is_some() {
        stage.coordinator.record(&SessionKept::default());
    }
    Ok(())
}

pub(super) fn follow_up(stage: &mut Stage) -> Story {
    hand_over_a_task(stage, Prompt::FollowUp)
}

fn hand_over_a_task(stage: &mut Stage, how: Prompt) -> Story {
    if stage.driver.launched().is_some() {
        let run_id = format!("run-{}", token(12));
        stage.program.set("run_id", run_id.as_str());
        stage.coordinator.record(&FurtherTask { run_id });
    }
    prompt(stage, how)?;
    hold(stage, "its first model request", stage.coordinator.launch_limit())
}

pub(super) fn prompt(stage: &mut Stage, how: Prompt) -> Story {
    stage.model.attend();
    stage.watch.follow_ledger(true)?;
    stage.driver.prompt(how)
}

/// True when it led to a model request, which is then held.
pub(super) fn resume(stage: &mut Stage, approving: bool) -> Story<bool> {
    prompt(stage, Prompt::Resume)?;
    let limit = stage.coordinator.launch_limit();
    if approving {
        let is_asked = hold_unless_at_rest(stage, true)?;
        if is_asked || stage.driver.had_nothing_to_resume() {
            return Ok(is_asked);
        }
        let how = stage.driver.ended().unwrap_or_default();
        return Err(halt(stage, Cause::RunnerEnded, format!("{how} with no further turn")));
    }
    if is_asked_within(stage, limit)? {
        return hold(stage, "a model request", limit).map(|()| true);
    }
    match stage.driver.launched().and_then(|command| command.exit()) {
        // A ledger that does not come to rest in time is there to be judged.
        Some(Exit::SUCCESS) => Ok(false),
        Some(exit) => Err(halt(stage, Cause::RunnerEnded, format!("`resume` {exit}"))),
        None => Err(overdue(stage, "a model request after the resume", limit)),
    }
}

/// Whichever resume goes on has to ask the model first, and is seen there.
pub(super) fn resume_twice(stage: &mut Stage) -> Story {
    let (began, coordinator) = (Instant::now(), stage.coordinator.clone());
    stage.model.attend();
    let both = stage.driver.resume_twice()?;
    let ended = || both.iter().filter(|rival| rival.exit().is_some()).count();
    if stage.manifest.daemon.is_some() {
        approve_until_asked(stage)?;
        coordinator.settle()?;
    } else {
        coordinator.until(coordinator.launch_limit(), || waiting(stage) > 0 || ended() == 2)?;
        if waiting(stage) == 0 {
            let neither = "neither of two resumes led to a model request".to_owned();
            return Err(halt(stage, Cause::RunnerEnded, neither));
        }
        // No event says that the other one is waiting, so it gets well over what this one took.
        let patience = began.elapsed() * 3 + coordinator.scaled(Duration::from_secs(2));
        coordinator.until(patience, || waiting(stage) > 1 || ended() > 0)?;
    }
    let requests = waiting(stage);
    stage.model.leave_unattended();
    for rival in both.iter().filter(|_| stage.manifest.driver.is_headless()) {
        stage.program.await_exit(rival, coordinator.launch_limit())?;
    }
    await_rest(stage, "the answer")?;
    coordinator.record(&RivalResumes { requests });
    Ok(())
}
