//! A full disk, and work that the runner may lawfully fail at meanwhile.

use nix::sys::signal::Signal;
use runcert_harness::cell::Process;
use runcert_harness::evidence::facts::{Cause, Halt, Scope};
use runcert_harness::manifest::ToolKind;
use runcert_harness::model::Handle;
use runcert_harness::stage::{Stage, Story};
use runcert_harness::watch::FullDisk;
use runcert_harness::wire::Reply;
use runcert_probe::{CUE, Mode};

use super::crash::declared_state;
use super::facts::Abandoned;
use super::notes::Notes;
use super::{Work, answers, calls, session};

pub(super) fn limit_disk(stage: &Stage, notes: &mut Notes) -> Story {
    let recorder = stage.coordinator.recorder.clone();
    let (disk, reaper) =
        FullDisk::under(declared_state(stage)?, &stage.watch.calls.reaper, recorder)?;
    stage.program.trace_with(Some(reaper));
    notes.disk = Some(disk);
    Ok(())
}

pub(super) fn disk(notes: &Notes) -> Story<&FullDisk> {
    let missing = || Halt::new(Cause::Harness, "the story has no `limit-disk` step");
    notes.disk.as_ref().ok_or_else(missing)
}

/// False if the runner gave up, stalled or went its own way.
pub(super) fn attempt(stage: &mut Stage, command: &mut Handle, work: Work) -> Story<bool> {
    stage.model.hand_to_script();
    succeeded(match work {
        Work::Resume => match session::resume(stage, true) {
            Ok(false) => session::follow_up(stage),
            other => other.map(drop),
        },
        Work::Command => calls::begin(stage, command, ToolKind::Run, Some(Mode::Brief))
            .and_then(|()| calls::await_result(stage, command)),
        Work::Call => calls::begin(stage, command, ToolKind::Run, Some(Mode::Wait))
            .and_then(|()| await_launch_or_refusal(stage, command)),
        Work::Result => stage
            .watch
            .probes
            .cue(command.number, CUE)
            .and_then(|()| calls::await_result(stage, command)),
        Work::Finish => answers::finish_turn(stage),
        Work::Answer => {
            stage.model.leave_unattended();
            let answer = "That is all for now.";
            stage.driver.expect_answer(answer);
            answers::reply(stage, Reply::text(answer))
                .and_then(|()| answers::await_rest(stage, "the answer"))
        }
    })
}

fn await_launch_or_refusal(stage: &mut Stage, command: &Handle) -> Story {
    let Stage { coordinator, driver, model, watch, .. } = &*stage;
    let has_come = || watch.probes.reported(command.number, |_| true) || model.is_asked();
    coordinator.until(coordinator.step_limit(), || has_come() || driver.ended().is_some())?;
    has_come().then_some(()).ok_or_else(|| Halt::new(Cause::Mismatch, "the call was not taken up"))
}

fn succeeded(outcome: Story) -> Story<bool> {
    match outcome {
        Err(halt) if matches!(halt.cause, Cause::Host | Cause::NotOffered | Cause::Harness) => {
            Err(halt)
        }
        other => Ok(other.is_ok()),
    }
}

pub(super) fn abandon(stage: &mut Stage) -> Story {
    stage.model.leave_unattended();
    succeeded(stage.driver.close())?;
    loop {
        let left = stage.watch.survivors.now_in(Scope::Cell)?;
        let left: Vec<Process> = left.iter().filter_map(Process::open_described).collect();
        left.iter().try_for_each(|process| process.signal(Signal::SIGKILL))?;
        let goes = |process| stage.coordinator.sees_exit(process, stage.coordinator.step_limit());
        if left.is_empty() || !left.iter().all(goes) {
            stage.coordinator.record(&Abandoned {});
            return Ok(());
        }
    }
}
