//! Ends the runner: with a signal, or as its user would.

use std::time::Instant;

use nix::sys::signal::Signal;

use super::{GRACE, Stage, Story};
use crate::cell::{Process, wait_for_any_exit};
use crate::evidence::facts::{Cause, Moment, Signalled};
use crate::manifest::Variables;

impl Stage {
    /// Signals the real runner alone. A request that is held stays unanswered.
    pub fn signal_runner(&mut self, signal: Signal) -> Story {
        self.signal(self.runner.clone(), signal, false)
    }

    /// Kills the process that runcert launched, and not the real runner behind it.
    pub fn kill_wrapper(&mut self) -> Story {
        self.signal(
            self.launched.as_ref().map(|command| command.process.clone()),
            Signal::SIGKILL,
            true,
        )
    }

    fn signal(&mut self, target: Option<Process>, signal: Signal, wrapper: bool) -> Story {
        let gone =
            || self.halt(Cause::RunnerEnded, format!("the runner ended before {signal} was sent"));
        let target = target.filter(Process::is_alive).ok_or_else(gone)?;
        // What follows a kill is for the runner to get right, so the script takes over.
        self.live = None;
        self.inspect(Moment::BeforeKill)?;
        self.engage_autopilot();
        self.record(&Signalled { pid: target.pid().as_raw(), signal: signal as i32, wrapper });
        target.signal(signal)?;
        self.ended_at = Instant::now();
        if signal == Signal::SIGKILL {
            wait_for_any_exit([&target], self.step_limit());
        }
        self.inspect(Moment::AfterKill)
    }

    /// Stops a daemon as its user would, and a run that is still going with SIGTERM.
    pub fn stop_runner(&mut self) -> Story {
        let daemon = self.manifest().daemon.clone();
        let target = match daemon {
            Some(_) if self.runner_is_alive() => self.runner.clone(),
            _ => self.launched.as_ref().map(|command| command.process.clone()),
        };
        let Some(target) = target.filter(Process::is_alive) else { return Ok(()) };
        let stopped = match daemon.and_then(|daemon| daemon.stop).filter(|_| self.runner_is_alive())
        {
            Some(stop) => self.control("stop", &stop, &Variables::default()).map(drop),
            None => Ok(target.signal(Signal::SIGTERM)?),
        };
        // A daemon may well end before its answer to `stop` is out.
        self.ended_at = Instant::now();
        if wait_for_any_exit([&target], self.scaled(GRACE)) { Ok(()) } else { stopped }
    }
}
