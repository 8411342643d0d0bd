//! The turns before a crash and the two resumes after it, which all these stories share.

use std::path::PathBuf;
use std::time::Instant;

use runcert_harness::evidence::facts::Exit;
use runcert_harness::http::Stream;
use runcert_harness::project::token;
use runcert_harness::wire::Item;

use super::facts::{Recalled, Recovered, Recovering, Refused, SessionKept};
use crate::prelude::*;

pub(super) const NEEDS: &[Capability] = &[Capability::Run, Capability::Resume];

/// Finishes one turn where the session can take another, and holds the next turn's first request.
pub(super) fn open(stage: &mut Stage) -> Story {
    first_turn(stage)?;
    next_turn(stage)
}

/// Opens the session and sends a whole tool call, in a reply that does not end. No event says that
/// a runner will leave the call alone, so it gets as long to start it as it took to come this far.
pub(super) fn open_with_unfinished_call(stage: &mut Stage) -> Story<(Handle, Option<Stream>)> {
    let began = Instant::now();
    open(stage)?;
    let patience = began.elapsed().min(stage.scaled(GRACE));
    let (command, stream) = stage.ask_unfinished(ToolKind::Run, Mode::Brief)?;
    stage.wait(patience, |stage| Ok(stage.reported(command.step, |_| true).then_some(())))?;
    stage.settle()?;
    Ok((command, stream))
}

pub(super) fn first_turn(stage: &mut Stage) -> Story {
    start(stage)?;
    stage.run(Mode::Brief)?;
    if stage.can_follow_up() {
        finish(stage)?;
    }
    Ok(())
}

pub(super) fn next_turn(stage: &mut Stage) -> Story {
    if stage.can_follow_up() {
        new_task(stage);
        stage.follow_up_task()?;
    }
    Ok(())
}

fn start(stage: &mut Stage) -> Story {
    new_task(stage);
    stage.launch()?;
    if stage.manifest().daemon.is_some() {
        stage.record(&SessionKept { said: Vec::new() });
    }
    Ok(())
}

/// No two tasks or answers are alike, so a history shows which turns it holds.
fn new_task(stage: &mut Stage) {
    stage.variables_mut().set("task", format!("Work on ticket {}", token(16)));
}

pub(super) fn finish(stage: &mut Stage) -> Story {
    let task = stage.variables().get("task").and_then(|task| task.as_str()).unwrap_or_default();
    let is_task = |item: &Item| matches!(item, Item::User { text } if text.contains(task));
    let task = stage.held_history().iter().any(is_task).then(|| task.to_owned());
    let answer = format!("Finished with receipt {}", token(16));
    stage.finish_turn(&answer)?;
    stage.record(&SessionKept { said: task.into_iter().chain([answer]).collect() });
    Ok(())
}

pub(super) fn kill_and_recover(stage: &mut Stage) -> Story {
    stage.signal_runner(Signal::SIGKILL)?;
    recover(stage)
}

/// Resumes twice, and has a turn each time. Where there is nothing to resume, it starts anew.
pub(super) fn recover(stage: &mut Stage) -> Story {
    stage.record(&Recovering {});
    let follows_up = stage.manifest().commands.follow_up.is_some();
    for resume in 1..=2 {
        // A daemon that is still up would have nothing to find out about the crash.
        stage.stop_runner()?;
        new_task(stage);
        let asked = take_up_or_start(stage)?;
        if asked {
            stage.record(&Recalled { resume, items: stage.held_history() });
            if resume == 1 && !follows_up {
                run_a_command(stage)?;
            }
            finish(stage)?;
        }
        stage.inspect(Moment::Resumed(resume))?;
        if follows_up {
            next_turn(stage)?;
            stage.record(&Recalled { resume, items: stage.held_history() });
            if resume == 1 {
                run_a_command(stage)?;
            }
            finish(stage)?;
        }
    }
    stage.record(&Recovered {});
    Ok(())
}

/// Shows that the tools still work, by those that a ledger covers if there is one.
fn run_a_command(stage: &mut Stage) -> Story {
    if !keeps_process_records(stage) {
        return stage.run(Mode::Brief).map(drop);
    }
    let mut process = stage.start(Mode::Brief)?;
    expect_status(stage, &process, ProcessStatus::Exited);
    stage.poll_to_end(&mut process).map(drop)
}

pub(super) fn keeps_process_records(stage: &Stage) -> bool {
    stage.can(Capability::Ledger) && has_background(stage)
}

fn take_up_or_start(stage: &mut Stage) -> Story<bool> {
    if stage.knows_session() {
        let before = logs(stage)?;
        let halt = match stage.take_up() {
            Err(halt) if halt.cause == Cause::RunnerEnded => halt,
            other => return other,
        };
        let ended = stage.launched().and_then(|command| Some((command, stage.exit_of(command)?)));
        let Some((command, exit)) = ended.filter(|(_, exit)| *exit != Exit::SUCCESS) else {
            return Err(halt);
        };
        let streams = [command.stderr(), command.stdout()].map(|stream| stream.last_lines());
        let said = streams.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        if !before.is_empty() {
            // The refused session is the agent's, so a new one takes another agent.
            stage.variables_mut().set("agent_id", format!("agent-{}", token(12)));
        }
        let shrunk = before.into_iter().filter(|(_, path, length)| length_of(path) < *length);
        stage.record(&Refused { exit, said, lost: shrunk.map(|(name, ..)| name).collect() });
    }
    start(stage).map(|()| true)
}

/// The name, path and length of each log in the runner's state.
pub(super) fn logs(stage: &Stage) -> Story<Vec<(String, PathBuf, u64)>> {
    let pattern = stage.manifest().state.as_ref().and_then(|state| state.logs.as_ref());
    let files = stage.declared_state()?.files().into_iter();
    let logs = files.filter(|(name, _)| pattern.is_some_and(|pattern| pattern.matches(name)));
    Ok(logs.map(|(name, path)| (name, path.clone(), length_of(&path))).collect())
}

fn length_of(path: &std::path::Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}
