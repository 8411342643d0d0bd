//! A kill or an error at one of the runner's changes to its state.

use std::time::Duration;

use nix::sys::signal::Signal;
use runcert_harness::coordinator::Events;
use runcert_harness::evidence::facts::{Cause, Halt, Moment, PointMissed, WriteError};
use runcert_harness::stage::{Stage, Story};
use runcert_harness::trace::{Namer, Sweep};
use runcert_harness::watch::{self, Aim, DurableState, Trace};

use super::notes::Notes;
use super::{Crash, Trap};

pub(super) fn declared_state(stage: &Stage) -> Story<DurableState> {
    DurableState::declared(&stage.manifest, &stage.program.variables(), &stage.layout)
}

pub(super) fn trace(stage: &mut Stage) -> Story {
    start(stage, declared_state(stage)?, Some(stage.coordinator.events.clone()))
}

pub(super) fn trace_folder(stage: &mut Stage, folder: std::path::PathBuf) -> Story {
    let state = DurableState::all_in(vec![folder], &stage.layout);
    start(stage, state, Some(stage.coordinator.events.clone()))
}

fn start(stage: &mut Stage, state: DurableState, events: Option<Events>) -> Story {
    let namer = Namer::new(stage.manifest.state.as_ref().and_then(|own| own.varying.clone()));
    let trace = Trace::start(
        state,
        namer,
        &stage.watch.calls.reaper,
        stage.coordinator.recorder.clone(),
        events,
    )?;
    stage.program.trace_with(Some(trace.reaper.clone()));
    stage.watch.trace = Some(trace);
    Ok(())
}

pub(super) fn under_way(stage: &Stage) -> Story<&Trace> {
    stage
        .watch
        .trace
        .as_ref()
        .ok_or_else(|| Halt::new(Cause::Harness, "the story has no `trace` step"))
}

fn swept_point(stage: &Stage) -> Aim {
    match &stage.job.conditions.sweep {
        Sweep::At(point) => Aim::At(point.clone()),
        Sweep::All | Sweep::Sample(_) | Sweep::Replay(_) => Aim::Nowhere,
    }
}

pub(super) fn aim(stage: &Stage, notes: &mut Notes, at: Crash) -> Story {
    notes.aim = Some(at);
    under_way(stage)?.aim(if at == Crash::FirstSync { Aim::FirstSync } else { swept_point(stage) });
    Ok(())
}

/// Ends the trace, and says whether the runner was killed.
pub(super) fn after(stage: &mut Stage, notes: &mut Notes) -> Story<bool> {
    stage.program.trace_with(None);
    let (is_swept, was_killed) = (notes.aim.take() == Some(Crash::SweptPoint), finish_off(stage)?);
    if is_swept && !was_killed {
        account_for_no_kill(stage)?;
    }
    Ok(was_killed)
}

pub(super) fn set_trap(stage: &Stage, trap: Trap, error: Option<WriteError>) -> Story {
    let Trap { nth, path, logs_only } = trap;
    let logs = stage.manifest.state.as_ref().and_then(|state| state.logs.clone());
    let counts = Box::new(move |file: &str| {
        file.contains(&path) && (!logs_only || logs.iter().any(|logs| logs.matches(file)))
    });
    under_way(stage)?.aim(Aim::Trap(watch::Trap { nth, error, counts }));
    Ok(())
}

pub(super) fn clear_trap(stage: &mut Stage) -> Story<bool> {
    let was_killed = finish_off(stage)?;
    under_way(stage)?.aim(Aim::Nowhere);
    Ok(was_killed)
}

/// Stops following calls. If one was fatal, it kills the rest of the runner, and says so.
fn finish_off(stage: &mut Stage) -> Story<bool> {
    let victims = under_way(stage)?.end();
    stage.coordinator.forget_crash();
    let Some(victims) = victims? else { return Ok(false) };
    // The caller may have been a control command, or a helper that had left its parent.
    let launched = stage.driver.launched().map(|command| &command.process);
    for process in launched.into_iter().chain(stage.driver.runner()).chain(&victims) {
        process.signal(Signal::SIGKILL)?;
        stage.coordinator.sees_exit(process, stage.coordinator.step_limit());
    }
    stage.coordinator.begin_grace(Duration::ZERO);
    stage.watch.inspect(Moment::AfterKill).map(|()| true)
}

/// With no kill, a play of a sweep is of use only if it was to list the points, and found some.
fn account_for_no_kill(stage: &Stage) -> Story {
    let problem = match swept_point(stage) {
        Aim::At(point) => {
            let missed = format!("the point {point} was not reached");
            stage.coordinator.record(&PointMissed { point });
            missed
        }
        _ if under_way(stage)?.saw_a_change() => return Ok(()),
        _ => "the runner changed no file where its state is said to be".to_owned(),
    };
    Err(Halt::new(Cause::Mismatch, problem))
}

/// The sweep of a story of verbs, which goes on after the kill and gives the verb again. One play
/// lists what it does to the files in `folders`; each further play kills a verb at one such point.
pub fn sweep_verbs(
    stage: &mut Stage,
    folders: Vec<std::path::PathBuf>,
    story: impl FnOnce(&mut Stage) -> Story,
) -> Story {
    start(stage, DurableState::all_in(folders, &stage.layout), None)?;
    under_way(stage)?.aim(swept_point(stage));
    let told = story(stage);
    let victims = under_way(stage)?.end();
    told?;
    victims?.map_or_else(|| account_for_no_kill(stage), |_| Ok(()))
}
