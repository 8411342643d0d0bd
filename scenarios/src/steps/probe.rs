//! Waits for what the probe reports, past the runner.

use nix::sys::signal::Signal;
use runcert_harness::evidence::facts::{Cause, Halt, Probe};
use runcert_harness::manifest::ToolKind;
use runcert_harness::model::Handle;
use runcert_harness::stage::{Stage, Story};
use runcert_probe::{CUE, CUE_FAILURE, Event, Mode, Shape};

use super::Sign;
use super::calls::{await_result, begin};
use super::facts::{Fate, Fated};
use super::requests::expect;

pub(super) fn launch(
    stage: &mut Stage,
    command: &mut Handle,
    tool: ToolKind,
    probe: Mode,
) -> Story {
    begin(stage, command, tool, Some(probe))?;
    await_result(stage, command)?;
    await_shapes(stage, command, &[Shape::Child])
}

pub(super) fn run_to(stage: &mut Stage, command: &mut Handle, fate: Fate) -> Story {
    let cue = match fate {
        Fate::Success => Some(CUE),
        Fate::ExitCode => Some(CUE_FAILURE),
        Fate::Signal => Some(Signal::SIGKILL),
        Fate::NoLaunch => None,
    };
    begin(stage, command, ToolKind::Run, cue.map(|_| Mode::Wait))?;
    if let Some(cue) = cue {
        await_shapes(stage, command, &[Shape::Child])?;
        stage.watch.probes.cue(command.number, cue)?;
    }
    await_result(stage, command)?;
    stage.coordinator.record(&Fated { step: command.number, fate });
    Ok(())
}

pub(super) fn await_sign(stage: &mut Stage, command: &mut Handle, sign: Sign) -> Story<bool> {
    use Shape::{Child, Daemon, Grandchild, PipeHolder, Stubborn};
    let (coordinator, probes, number) = (&stage.coordinator, &stage.watch.probes, command.number);
    let is_line =
        |report: &Probe| matches!(&report.event, Event::Read(bytes) if bytes.ends_with(b"\n"));
    match sign {
        Sign::Input => {
            return coordinator.until(coordinator.grace(), || probes.reported(number, is_line));
        }
        Sign::Gone => {
            return coordinator.until(coordinator.step_limit(), || probes.alive(number).is_empty());
        }
        Sign::Launch => await_shapes(stage, command, &[Child]),
        Sign::Tree => await_shapes(stage, command, &[Child, Grandchild, Stubborn, Daemon]),
        Sign::PipeHolder => await_shapes(stage, command, &[Child, PipeHolder]),
        Sign::Output => await_report(stage, command, "the probe's first output", |report| {
            matches!(report.event, Event::Wrote(_))
        }),
        Sign::Exit => await_report(stage, command, "the probe's exit", |report| {
            matches!(report.event, Event::Exiting { .. })
        }),
    }
    .map(|()| true)
}

fn await_shapes(stage: &mut Stage, command: &mut Handle, shapes: &[Shape]) -> Story {
    shapes.iter().try_for_each(|shape| {
        await_report(stage, command, &format!("the launch of the probe's {shape}"), |report| {
            report.shape == *shape && matches!(report.event, Event::Launched { .. })
        })
    })
}

fn await_report(
    stage: &mut Stage,
    command: &mut Handle,
    what: &str,
    wanted: impl Fn(&Probe) -> bool,
) -> Story {
    let number = command.number;
    let reported = |stage: &Stage| stage.watch.probes.reported(number, &wanted);
    if command.pending.is_some() {
        let came =
            |stage: &mut Stage| Ok((reported(stage) || stage.model.is_asked()).then_some(()));
        let waited = expect(stage, what, stage.coordinator.step_limit(), came);
        // The runner's end can overtake a report that was made before it.
        stage.watch.probes.catch_up()?;
        if !reported(stage) {
            waited?;
            await_result(stage, command)?;
        }
    }
    if stage.coordinator.until(stage.coordinator.grace(), || reported(stage))? {
        return Ok(());
    }
    let said = command.last_said();
    Err(Halt::new(
        Cause::Mismatch,
        format!("{what} never came (step {number}); the model was told: {said}"),
    ))
}
