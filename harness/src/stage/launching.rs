//! Launches or resumes the runner, and finds the process that really is it.

use std::process::Stdio;
use std::thread;
use std::time::Duration;

use super::commands::with_last_words;
use super::ledger_watch::LedgerWatch;
use super::{Launched, Stage, Story};
use crate::cell::{Process, descendants, wait_for_any_exit};
use crate::evidence::facts::{Boot, Cause, Exit, Halt};
use crate::manifest::{Daemon, RunnerProcess, Variables};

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
        if self.manifest().ledger.is_some() && self.ledger_watch.is_none() {
            let folder = self.project.root.join(super::ledger::ROOT);
            self.ledger_watch = Some(LedgerWatch::start(&folder, self.board.clone())?);
        }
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
            (RunnerProcess::ModelClient, Some(turn)) => turn.sender.clone().ok_or_else(|| {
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
        (self.runner, self.booted_by) = (Some(runner), Some(command.number));
    }

    pub fn runner_is_alive(&self) -> bool {
        self.runner.as_ref().is_some_and(Process::is_alive)
    }
}
