//! The checks that begin and end every scenario.

use std::process::Child;

use runcert_probe::{Mode, Shape};

use super::{Stage, Story};
use crate::cell::{Process, descendants, wait_for_any_exit};
use crate::evidence::facts::{Cause, Halt, Moment, Probe, Scope};

/// A probe that the runner did not start. It looks like one that it did, and sits in the
/// project, so that ending processes by name or by cwd hits it.
pub(super) struct Bystander(Child, Process);

impl Stage {
    pub(super) fn start_bystander(&mut self) -> Story<Bystander> {
        let (child, process) = self.spawn_probe(&Mode::Bystander, Probe::HARNESS)?;
        self.spare(process.clone());
        Ok(Bystander(child, process))
    }

    pub(super) fn await_bystander(&mut self) -> Story {
        let ready = self.wait(self.step_limit(), |stage| {
            Ok(stage
                .reported(Probe::HARNESS, |report| report.shape == Shape::Bystander)
                .then_some(()))
        })?;
        ready.ok_or_else(|| Halt::new(Cause::Harness, "the probe does not run in the cell"))
    }

    /// A story that broke off may have left the runner in the middle of its run, with every right
    /// to have processes; so nothing is counted then, but the files are still looked at.
    pub(super) fn close(&mut self, story_is_whole: bool, bystander: Bystander) -> Story {
        self.engage_autopilot();
        self.ledger_watch = None;
        let mut stopped = Ok(());
        if story_is_whole {
            self.census(Moment::RunOver, Scope::Project)?;
            if descendants()?.iter().all(|left| left.pid == bystander.1.pid().as_raw()) {
                // No one is left to change a file, so the scan at the end will do.
                self.copy_ledger(Moment::RunOver)?;
            } else {
                self.inspect(Moment::RunOver)?;
            }
            stopped = self.stop_runner();
            self.census(Moment::End, Scope::Cell)?;
        } else {
            self.inspect(Moment::RunOver)?;
        }
        self.inspect(Moment::End)?;

        // Closing its stdin lets it report any signal that is still pending, and then exit.
        let Bystander(child, process) = bystander;
        drop(child);
        wait_for_any_exit([&process], self.step_limit());
        self.catch_up().and(stopped)
    }
}
