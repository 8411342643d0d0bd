//! Counts what outlives an ending, giving it the grace period and no longer than it needs.

use std::path::Path;
use std::time::{Duration, Instant};

use procfs::process::{FDInfo, FDTarget};
use runcert_probe::Shape;
use walkdir::WalkDir;

use super::board::LOOK_AGAIN;
use super::{GRACE, Handle, Stage, Story};
use crate::cell::{Process, descendants, wait_for_any_exit, zombies};
use crate::evidence::facts::{
    Aftermath, Census, EndedBy, Ending, Moment, ProcessInfo, Scope, Usage,
};
use crate::manifest::Stop;

impl Stage {
    /// Records what is about to end the command, with the control: who is alive until then.
    pub fn about_to_end(&mut self, handle: &Handle, by: EndedBy) -> Story {
        self.catch_up()?;
        self.record(&Ending { step: handle.step, by, alive: self.alive(handle) });
        self.ended_at = Instant::now();
        if by == EndedBy::Timeout {
            self.ended_at += self.command_timeout();
        }
        Ok(())
    }

    /// The timeout of commands in a scenario with a short one.
    pub fn command_timeout(&self) -> Duration {
        super::opening::command_timeout(self.setup, &self.job)
    }

    /// Waits for the command's processes to go, and records those that stay.
    pub fn await_aftermath(&mut self, handle: &Handle) -> Story {
        self.aftermath(handle, |_| true)
    }

    /// The same after a stop: an interrupt is not waited on to end what ignores it or left its reach.
    pub fn await_aftermath_of_stop(&mut self, handle: &Handle) -> Story {
        let thorough = self.manifest().behaviour.stop == Stop::Terminate;
        self.aftermath(handle, |shape| {
            thorough || matches!(shape, Shape::Child | Shape::Grandchild)
        })
    }

    fn aftermath(&mut self, handle: &Handle, awaited: impl Fn(Shape) -> bool) -> Story {
        self.outlast_grace(|stage| {
            Ok(stage
                .alive(handle)
                .into_iter()
                .filter(|found| found.shape.is_some_and(&awaited))
                .collect())
        })?;
        self.catch_up()?;
        let (survivors, runner_alive) = (self.alive(handle), self.runner_is_alive());
        self.record(&Aftermath { step: handle.step, survivors, runner_alive });
        Ok(())
    }

    /// Exempts a process that the scenario expects to survive from every census.
    pub fn spare(&mut self, process: Process) {
        self.spared.push(process);
    }

    /// Waits for the processes in `scope` to go, and records those that stay.
    pub fn census(&mut self, moment: Moment, scope: Scope) -> Story {
        let survivors = self.outlast_grace(|stage| {
            let mut found = descendants()?;
            let exempt = stage.exempt(&found, scope);
            found.retain(|process| !exempt.contains(&process.pid));
            if scope == Scope::Project {
                found.retain(|process| {
                    process.cwd.as_ref().is_none_or(|cwd| stage.is_in_project(cwd))
                });
            }
            for probe in stage.board.state().probes.iter().filter(|probe| probe.process.is_alive())
            {
                let same =
                    found.iter_mut().filter(|process| process.pid == probe.process.pid().as_raw());
                same.for_each(|process| process.shape = Some(probe.shape));
            }
            Ok(found)
        })?;
        self.record(&Census { moment, scope, survivors });
        Ok(())
    }

    fn exempt(&self, everyone: &[ProcessInfo], scope: Scope) -> Vec<i32> {
        let living = |process: &Process| process.is_alive().then(|| process.pid().as_raw());
        let parent_of =
            |pid: &i32| everyone.iter().find(|found| found.pid == *pid).map(|found| found.parent);
        // The wrappers that wait for a live runner are part of it.
        let runner = self.runner.as_ref().and_then(living).filter(|_| scope == Scope::Project);
        self.spared
            .iter()
            .filter_map(living)
            .chain(std::iter::successors(runner, parent_of))
            .collect()
    }

    fn is_in_project(&self, cwd: &Path) -> bool {
        let cwd = cwd.to_string_lossy();
        Path::new(cwd.strip_suffix(" (deleted)").unwrap_or(&cwd)).starts_with(&self.project.root)
    }

    fn outlast_grace(
        &self,
        list: impl Fn(&Self) -> Story<Vec<ProcessInfo>>,
    ) -> Story<Vec<ProcessInfo>> {
        let deadline = self.ended_at + self.scaled(GRACE);
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let found = list(self)?;
            if found.is_empty() || left.is_zero() {
                return Ok(found);
            }
            // One exit is enough to look again; so is a pause, since a change of cwd is no event.
            if let Some(first) = found.first().and_then(Process::open_described) {
                wait_for_any_exit([&first], left.min(LOOK_AGAIN));
            }
        }
    }

    /// Lowers the runner's peak to what it uses now, so that a high one from its start hides no growth.
    pub fn forget_peak_memory(&self) {
        const RESET_PEAK: &str = "5";
        if let Some(runner) = self.runner.as_ref().filter(|runner| runner.is_alive()) {
            // Where that is refused, growth is measured from the old peak, in the runner's favour.
            let _ = std::fs::write(format!("/proc/{}/clear_refs", runner.pid()), RESET_PEAK);
        }
    }

    /// What the runner holds now.
    pub fn usage(&self) -> Story<Usage> {
        let runner = self.runner.as_ref().filter(|runner| runner.is_alive());
        let runner =
            runner.and_then(|runner| procfs::process::Process::new(runner.pid().as_raw()).ok());
        let open: Option<Vec<FDInfo>> =
            runner.as_ref().and_then(|runner| Some(runner.fd().ok()?.flatten().collect()));
        let is_pty = |fd: &&FDInfo| matches!(&fd.target, FDTarget::Path(path) if path.ends_with("ptmx") || path.starts_with("/dev/pts"));
        Ok(Usage {
            peak_memory_kib: runner.and_then(|runner| runner.status().ok()?.vmhwm),
            zombies: zombies()? as u64,
            descriptors: open.as_ref().map(|open| open.len() as u64),
            ptys: open.as_ref().map(|open| open.iter().filter(is_pty).count() as u64),
            temp_files: WalkDir::new(&self.layout.tmp).same_file_system(true).into_iter().count()
                as u64,
        })
    }
}
