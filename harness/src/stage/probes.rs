//! What the story knows of the probe, past the runner, and how it cues it.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use nix::sys::signal::Signal;
use runcert_probe::{Event, Mode, Shape};

use super::board::Located;
use super::{GRACE, Handle, Stage, Story};
use crate::cell::{Process, wait_for_any_exit};
use crate::evidence::facts::{Cause, Halt, Probe, ProcessInfo};
use crate::project::WITNESS;

impl Stage {
    /// Waits until the probe has been launched for this command.
    pub fn await_launch(&mut self, handle: &mut Handle) -> Story {
        self.await_shapes(handle, &[Shape::Child])
    }

    pub fn await_shapes(&mut self, handle: &mut Handle, shapes: &[Shape]) -> Story {
        shapes.iter().try_for_each(|shape| {
            self.await_report(handle, &format!("the launch of the probe's {shape}"), |report| {
                report.shape == *shape && matches!(report.event, Event::Launched { .. })
            })
        })
    }

    /// Waits until the probe has written to its stdout for the first time.
    pub fn await_output(&mut self, handle: &mut Handle) -> Story {
        self.await_report(handle, "the probe's first output", |report| {
            matches!(report.event, Event::Wrote(_))
        })
    }

    pub fn await_report(
        &mut self,
        handle: &mut Handle,
        what: &str,
        wanted: impl Fn(&Probe) -> bool,
    ) -> Story {
        let step = handle.step;
        let reported = |stage: &Self| stage.reported(step, &wanted);
        if handle.pending.is_some() {
            let came = |stage: &Self| reported(stage) || !stage.board.state().turns.is_empty();
            self.expect(what, self.step_limit(), |stage| Ok(came(stage).then_some(())))?;
            self.catch_up()?;
            if !reported(self) {
                self.await_result(handle)?;
            }
        }
        if self.wait(self.scaled(GRACE), |stage| Ok(reported(stage).then_some(())))?.is_some() {
            return Ok(());
        }
        let said = handle.last_said();
        Err(Halt::new(
            Cause::Mismatch,
            format!("{what} never came (step {step}); the model was told: {said}"),
        ))
    }

    pub fn reported(&self, step: u32, wanted: impl Fn(&Probe) -> bool) -> bool {
        self.board.state().reports.iter().any(|report| report.step == step && wanted(report))
    }

    /// All that the probe has written to its stdout, filler aside.
    pub fn written(&mut self, handle: &Handle) -> Story<String> {
        self.catch_up()?;
        Ok(Probe::written(
            self.board.state().reports.iter().filter(|report| report.step == handle.step),
        ))
    }

    pub(super) fn processes(&self, handle: &Handle) -> Vec<Located> {
        self.board
            .state()
            .probes
            .iter()
            .filter(|probe| probe.step == handle.step)
            .cloned()
            .collect()
    }

    pub fn alive(&self, handle: &Handle) -> Vec<ProcessInfo> {
        let describe = |probe: &Located| {
            Some(ProcessInfo { shape: Some(probe.shape), ..probe.process.describe()? })
        };
        self.processes(handle).iter().filter_map(describe).collect()
    }

    /// Signals the process that the runner started, past the runner.
    pub fn cue(&self, handle: &Handle, signal: Signal) -> Story {
        let mut children =
            self.processes(handle).into_iter().filter(|probe| probe.shape == Shape::Child);
        Ok(children.try_for_each(|child| child.process.signal(signal))?)
    }

    /// Ends what is left of a command that the runner was not bound to end.
    pub fn dismiss(&self, handle: &Handle) -> Story {
        for Located { process, .. } in self.processes(handle) {
            process.signal(Signal::SIGKILL)?;
            wait_for_any_exit([&process], self.step_limit());
        }
        Ok(())
    }

    /// Starts the probe without the runner. It reports as `step`, and its stdin is a pipe.
    pub fn spawn_probe(&mut self, mode: &Mode, step: u32) -> Story<(Child, Process)> {
        let mut command = self.quick_command(self.job.installed.binaries.probe())?;
        command.process_group(0).arg("--witness").arg(self.project.root.join(WITNESS));
        command.args(mode.arguments()).args(["--step", &step.to_string()]).stdin(Stdio::piped());
        self.spawn(command)
    }

    /// Runs the probe without the runner, as the control for something that a runner should prevent.
    pub fn run_control(&mut self, mode: &Mode) -> Story {
        let (_, process) = self.spawn_probe(mode, Probe::HARNESS)?;
        wait_for_any_exit([&process], self.step_limit());
        self.catch_up()
    }
}
