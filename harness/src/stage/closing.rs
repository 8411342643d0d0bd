//! The checks that end every scenario.

use std::process::Child;

use super::{Stage, Story};
use crate::cell::Process;
use crate::driver::Launched;
use crate::evidence::facts::{Cause, Exit, Moment, Scope};

pub(super) fn close(stage: &mut Stage, story_is_whole: bool, bystander: (Child, Process)) -> Story {
    let looked = look_at_the_end(stage, story_is_whole);
    // Closing its stdin lets it report any signal that is still pending, and then exit.
    let (child, process) = bystander;
    drop(child);
    stage.coordinator.sees_exit(&process, stage.coordinator.step_limit());
    stage.watch.probes.catch_up().and(looked)
}

/// A story that broke off may have left the runner in the middle of its run, with every right to
/// have processes; so nothing is counted then, but the files are still looked at.
pub fn look_at_the_end(stage: &mut Stage, story_is_whole: bool) -> Story {
    let Stage { coordinator, driver, manifest, model, watch, .. } = stage;
    coordinator.forget_crash();
    model.break_stalled_reply();
    model.forget_child();
    model.refuse_all(None);
    model.leave_unattended();
    watch.follow_ledger(false)?;
    let mut stopped = Ok(());
    if story_is_whole {
        if !manifest.driver.is_headless() {
            // While its user is there, a runner may keep commands and helpers for the next task.
            stopped = driver.close();
            driver.take_note();
        }
        watch.survivors.count(Moment::RunOver, Scope::Project)?;
        if watch.survivors.now_in(Scope::Cell)?.is_empty() {
            // No one is left to change a file, so the scan at the end will do.
            watch.copy_ledger(Moment::RunOver);
        } else {
            watch.inspect(Moment::RunOver)?;
        }
        stopped = stopped.and(driver.close());
        watch.survivors.count(Moment::End, Scope::Cell)?;
    } else {
        watch.inspect(Moment::RunOver)?;
    }
    watch.inspect(Moment::End).and(stopped)
}

/// Whether the program failed and never showed a sign of life, as when it lacks a file.
pub(super) fn never_worked(Stage { driver, model, program, .. }: &Stage, told: &Story) -> bool {
    let commands = program.commands();
    let failed_mutely = |command: &Launched| {
        matches!(command.exit(), Some(Exit::Code(1..))) && command.stdout().text.is_empty()
    };
    let all_failed = !commands.is_empty() && commands.iter().all(failed_mutely);
    let gave_up =
        told.as_ref().is_err_and(|halt| matches!(halt.cause, Cause::RunnerEnded | Cause::Mismatch));
    let was_starting =
        driver.runner().is_none() && (driver.launched().is_some() || commands.len() < 2);
    !model.was_ever_asked() && (all_failed || gave_up && was_starting)
}
