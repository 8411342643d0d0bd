//! The scripted provider in a story: its gates, and killing a verb at one.

use std::path::{Component, PathBuf};
use std::time::Instant;

use nix::sys::signal::Signal;

use super::board::LOOK_AGAIN;
use super::commands::{unusable, with_last_words};
use super::{Stage, Story, VerbInFlight};
use crate::cell::{Process, descendants, wait_for_any_exit};
use crate::evidence::facts::{Cause, Halt};
use crate::manifest::Template;
use crate::provider::retained::Launcher;
use crate::provider::{Gate, Provider, Route};

impl Stage {
    /// It serves at `{{provider_url}}`, and has no routes until a story adds them.
    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    pub fn probe_launcher(&self) -> Launcher {
        let probe = self.job.installed.binaries.probe();
        Launcher { reaper: self.reaper.clone(), probe, patience: self.step_limit() }
    }

    /// Waits for a verb's call of `route` to come to `gate`.
    pub fn await_gate(&self, gate: &Gate, verb: &VerbInFlight, Route(route): Route) -> Story {
        let deadline = Instant::now() + self.step_limit();
        while !gate.reached_within(LOOK_AGAIN) {
            let (cause, how) = match self.exit_of(&verb.command) {
                Some(exit) => (Cause::RunnerEnded, exit.to_string()),
                None if Instant::now() >= deadline => (Cause::Deadline, "ran out of time".into()),
                None => continue,
            };
            let message = format!("`{}` {how} before it called {route}", verb.command.purpose);
            return Err(Halt::new(cause, with_last_words(message, &verb.command)));
        }
        Ok(())
    }

    /// Kills a verb with all that it has started, since the launched program may be a wrapper.
    pub fn kill_verb(&self, verb: &VerbInFlight) -> Story {
        let everyone = descendants()?;
        let mut family = vec![verb.command.process.clone()];
        let mut next = 0;
        while let Some(parent) = family.get(next).map(|process| process.pid().as_raw()) {
            let children = everyone.iter().filter(|found| found.parent == parent);
            family.extend(children.filter_map(Process::open_described));
            next += 1;
        }
        for process in &family {
            process.signal(Signal::SIGKILL)?;
            wait_for_any_exit([process], self.step_limit());
        }
        Ok(())
    }

    /// A place that the manifest names for the runner's own files, which a story may rearrange.
    pub fn place(&self, template: &Template) -> Story<PathBuf> {
        let named = self.variables.text(template).map_err(unusable("path"))?;
        let path = self.seeded.resolve(&named);
        let roots = [&self.seeded.project, &self.seeded.home];
        let below = roots.into_iter().find_map(|root| path.strip_prefix(root).ok());
        let is_name = |part| matches!(part, Component::Normal(_));
        if below.is_some_and(|rest| rest.file_name().is_some() && rest.components().all(is_name)) {
            return Ok(path);
        }
        let problem = format!("the manifest's path `{named}` is not below the project or HOME");
        Err(Halt::new(Cause::Mismatch, problem))
    }
}
