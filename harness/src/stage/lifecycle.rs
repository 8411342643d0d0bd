//! A run from outside: launch, answer, signal, resume, stop.

use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::commands::with_last_words;
use super::{GRACE, Launched, Stage, Story};
use crate::cell::{Process, descendants, holder_of_port, wait_for_any_exit};
use crate::evidence::facts::{
    Answer, Boot, Cause, Exit, Halt, ModelError, Moment, RunOver, Signalled,
};
use crate::manifest::{Daemon, RunnerProcess, Variables};
use crate::wire::Reply;

/// No event says that nothing more will happen: this much silence stands for it.
const QUIET: Duration = Duration::from_millis(250);

impl Stage {
    /// Hands the runner a task, and holds its first model request.
    pub fn launch(&mut self) -> Story {
        if self.launched.is_some() {
            self.renew_run_id();
        }
        let command = self.bring_up("run")?;
        self.await_turn("its first model request", self.launch_limit())?;
        self.identify_runner(&command)
    }

    /// Resumes the session. True when that led to a model request, which is then held.
    pub fn resume(&mut self) -> Story<bool> {
        let command = self.bring_up("resume")?;
        let asked = self.await_turn_or_rest(self.launch_limit())?;
        match self.exit_of(&command) {
            _ if asked => self.identify_runner(&command)?,
            // A ledger that does not come to rest in time is there to be judged.
            Some(Exit::SUCCESS) => {}
            Some(exit) => return Err(self.halt(Cause::RunnerEnded, format!("`resume` {exit}"))),
            None => {
                return Err(self.overdue("a model request after the resume", self.launch_limit()));
            }
        }
        Ok(asked)
    }

    pub(super) fn bring_up(&mut self, purpose: &str) -> Story<Launched> {
        let commands = self.manifest().commands.clone();
        let arguments = match purpose {
            "run" => commands.run,
            "follow_up" => commands.follow_up.or(commands.resume),
            _ => commands.resume,
        };
        let missing =
            || Halt::new(Cause::Mismatch, format!("the manifest has no `commands.{purpose}`"));
        self.note_session();
        self.clear_gate();
        let command = self.begin_command(
            purpose,
            &arguments.ok_or_else(missing)?,
            &Variables::default(),
            Stdio::null(),
        )?;
        self.launched = Some(command.clone());
        if let Some(daemon) = self.manifest().daemon.clone() {
            self.await_success(&command, self.launch_limit())?;
            self.note_session();
            self.identify_daemon(&daemon, &command)?;
        }
        Ok(command)
    }

    pub(super) fn clear_gate(&mut self) {
        self.gate = None;
        self.board.post(|state| {
            state.autopilot = false;
            state.turns.clear();
        });
    }

    pub(super) fn note_session(&mut self) {
        let run = self.commands.iter().rfind(|command| command.purpose == "run");
        let finder = self.manifest().commands.session.as_ref();
        if let Some(session) =
            finder.zip(run).and_then(|(finder, run)| finder.find(&run.stdout().text))
        {
            self.variables.set("session", session);
        }
    }

    pub(super) fn identify_daemon(&mut self, daemon: &Daemon, command: &Launched) -> Story {
        let status = self.control("status", &daemon.status, &Variables::default())?;
        let mismatch = |problem: String| {
            let status = self.commands.last().expect("the status command was just run");
            Halt::new(Cause::Mismatch, with_last_words(problem, status))
        };
        let pid = daemon.pid.find(&status).and_then(|pid| pid.trim().parse::<i32>().ok());
        let pid = pid.ok_or_else(|| {
            mismatch("the runner never came up: `daemon.pid` finds no pid".into())
        })?;
        // Only a process of this cell is ever taken for the runner, whatever the status says.
        let process =
            descendants()?.iter().find(|found| found.pid == pid).and_then(Process::open_described);
        let process = process
            .ok_or_else(|| mismatch(format!("the daemon's pid {pid} is not in the cell")))?;
        self.adopt(
            process,
            command,
            daemon.boot_id.as_ref().and_then(|finder| finder.find(&status)),
        );
        Ok(())
    }

    pub(super) fn identify_runner(&mut self, command: &Launched) -> Story {
        let process = match (self.manifest().behaviour.runner_process, &self.gate) {
            _ if self.manifest().daemon.is_some() => return Ok(()),
            (RunnerProcess::ModelClient, Some(turn)) => holder_of_port(turn.request.peer.port())?
                .ok_or_else(|| {
                Halt::new(
                    Cause::Mismatch,
                    "no process was seen to hold the connection to the model",
                )
            })?,
            _ => command.process.clone(),
        };
        self.adopt(process, command, None);
        Ok(())
    }

    fn adopt(&mut self, runner: Process, command: &Launched, boot_id: Option<String>) {
        if let Some(process) = runner.describe() {
            self.record(&Boot { command: command.number, process, boot_id });
        }
        let (board, watched) = (self.board.clone(), runner.clone());
        thread::spawn(move || board.post_after(|| wait_for_any_exit([&watched], Duration::MAX)));
        self.runner = Some(runner);
    }

    pub fn runner_is_alive(&self) -> bool {
        self.runner.as_ref().is_some_and(Process::is_alive)
    }

    /// Says how, once the run can no longer go on.
    pub(super) fn run_ended(&self) -> Option<String> {
        let exit = self.exit_of(self.launched.as_ref()?)?;
        match self.manifest().daemon {
            None => Some(format!("the runner {exit}")),
            Some(_) if !self.runner_is_alive() => Some("the daemon ended".to_owned()),
            Some(_) => self.ledger_rest().map(|status| format!("the run became `{status}`")),
        }
    }

    pub(super) fn at_rest(&mut self) -> Story<bool> {
        match self.manifest().daemon.clone() {
            _ if self.run_ended().is_some() => Ok(true),
            Some(Daemon { status, idle: Some(idle), .. }) if self.may_ask_again() => {
                Ok(idle.matches(&self.control("status", &status, &Variables::default())?))
            }
            _ => Ok(false),
        }
    }

    /// Holds the next request of the main loop.
    pub(super) fn await_turn(&mut self, what: &str, limit: Duration) -> Story {
        let turn = self.expect(what, limit, |stage| Ok(stage.board.state().turns.pop_front()))?;
        let moment = Moment::Gate(turn.number);
        self.gate = Some(turn);
        self.inspect(moment)
    }

    /// True when the runner asks the model again, false when it comes to rest or stalls.
    pub fn await_turn_or_rest(&mut self, limit: Duration) -> Story<bool> {
        let asked = |stage: &Self| !stage.board.state().turns.is_empty();
        self.wait(limit, |stage| Ok((asked(stage) || stage.at_rest()?).then_some(())))?;
        if !asked(self) && self.manifest().daemon.is_some() {
            self.settle()?;
        }
        if !asked(self) {
            self.ended_at = Instant::now();
            return Ok(false);
        }
        self.await_turn("a model request", limit).map(|()| true)
    }

    /// Waits until nothing has happened for a moment, to see whether a state lasts.
    pub fn settle(&mut self) -> Story {
        let (quiet, deadline) = (self.scaled(QUIET), Instant::now() + self.scaled(GRACE));
        loop {
            let seen = self.board.version();
            let stirred =
                self.wait(quiet, |stage| Ok((stage.board.version() != seen).then_some(())))?;
            if stirred.is_none() || Instant::now() > deadline {
                return Ok(());
            }
        }
    }

    /// Answers the held request with an HTTP error.
    pub fn fail_request(&mut self, status: u16) -> Story {
        let turn = self.take_gate()?;
        self.record(&ModelError { status });
        turn.responder.send(turn.api.error(status, "The scripted model fails here on purpose."));
        Ok(())
    }

    /// Gives the final answer, and waits for the run to end.
    pub fn answer(&mut self) -> Story {
        self.give_answer()?;
        self.await_run_end()
    }

    pub fn give_answer(&mut self) -> Story {
        if let Some(service) = self.live.take() {
            return self.let_model_answer(service);
        }
        let turn = self.take_gate()?;
        self.record(&Answer { text: None });
        self.engage_autopilot();
        turn.reply(&Reply::Text(self.seeded.answer.clone()));
        Ok(())
    }

    /// Whether the run comes to rest within `limit`.
    pub fn run_ends_within(&mut self, limit: Duration) -> Story<bool> {
        Ok(self.wait(limit, |stage| Ok(stage.at_rest()?.then_some(())))?.is_some())
    }

    pub fn await_run_end(&mut self) -> Story {
        if !self.run_ends_within(self.step_limit())? {
            return Err(self.overdue("the run to end after the final answer", self.step_limit()));
        }
        self.ended_at = Instant::now();
        let failure = match self.launched.as_ref().and_then(|command| self.exit_of(command)) {
            _ if self.manifest().ledger.is_some() => self.await_ledger_completion()?,
            Some(Exit::SUCCESS) => None,
            _ => self.run_ended().map(|how| self.halt(Cause::RunnerEnded, how).message),
        };
        self.record(&RunOver { failure });
        Ok(())
    }

    pub(super) fn engage_autopilot(&self) {
        self.board.post(|state| {
            state.autopilot = true;
            state.turns.drain(..).for_each(super::model::Turn::close);
        });
    }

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
