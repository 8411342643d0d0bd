//! Launches the runner's program, in a cleared environment and a session of its own.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Stdio};
use std::time::Duration;
use std::{env, io};

use super::capture::Capture;
use super::{Stage, Story};
use crate::cell::Process;
use crate::evidence::Excerpt;
use crate::evidence::facts::{Cause, Command, CommandExit, Exit, Halt, Stream};
use crate::manifest::{Template, TemplateError, Variables};

/// One launch of the runner's program.
#[derive(Clone)]
pub struct Launched {
    pub number: u32,
    pub purpose: String,
    pub process: Process,
    stdout: Capture,
    stderr: Capture,
}

impl Launched {
    pub fn stdout(&self) -> Excerpt {
        self.stdout.text()
    }

    pub fn stderr(&self) -> Excerpt {
        self.stderr.text()
    }

    pub(super) fn last_words(&self) -> Option<String> {
        let streams = [("stderr", self.stderr()), ("stdout", self.stdout())];
        let (name, text) = streams.into_iter().find(|(_, text)| !text.last_lines().is_empty())?;
        Some(format!("the {name} of `{}` ends: {}", self.purpose, text.last_lines()))
    }

    pub(super) fn close_output(&self) {
        self.stdout.close();
        self.stderr.close();
    }
}

pub(super) fn unusable(what: &str) -> impl FnOnce(TemplateError) -> Halt {
    move |error| {
        Halt::new(Cause::Mismatch, format!("the manifest's `{what}` cannot be used: {error}"))
    }
}

impl Stage {
    /// Launches one of the manifest's commands and does not wait for it.
    pub fn begin_command(
        &mut self,
        purpose: &str,
        arguments: &[Template],
        extra: &Variables,
        stdin: Stdio,
    ) -> Story<Launched> {
        let variables = self.variables.overlaid(extra);
        let arguments = variables.arguments(arguments).map_err(unusable(purpose))?;
        let mut command = self.plain_command(&self.job.installed.program)?;
        for lure in self.project.lures.iter().filter(|lure| lure.file.is_none()) {
            command.envs(lure.variable.iter().map(|name| (name, &lure.value)));
        }
        for (name, value) in &self.manifest().env {
            command.env(name, variables.text(value).map_err(unusable("env"))?);
        }
        command.args(&arguments).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());

        let number = self.commands.len() as u32 + 1;
        let (board, recorder) = (self.board.clone(), self.recorder.clone());
        let on_exit = move |exit| {
            recorder.record(&CommandExit { command: number, exit });
            board.post(|state| state.exits.insert(number, exit));
        };
        let spawned = self.reaper_of_commands().spawn(command, on_exit);
        let (mut child, process) = spawned.map_err(|error| {
            let (program, uid) = (self.job.installed.program.display(), self.seeded.uid);
            Halt::new(Cause::Mismatch, format!("cannot execute {program} as uid {uid}: {error}"))
        })?;
        let purpose = purpose.to_owned();
        self.record(&Command {
            number,
            purpose: purpose.clone(),
            arguments,
            pid: process.pid().as_raw(),
        });

        let capture = |pipe: Option<_>, stream| {
            let pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
            Capture::start(pipe, number, stream, self.scanner.stream(), self.recorder.clone())
        };
        let stdout = capture(child.stdout.take().map(Into::into), Stream::Stdout)?;
        let stderr = capture(child.stderr.take().map(Into::into), Stream::Stderr)?;
        let launched = Launched { number, purpose, process, stdout, stderr };
        self.commands.push(launched.clone());
        Ok(launched)
    }

    /// Whether the program failed and never showed a sign of life, as when it lacks a file.
    pub(super) fn never_worked(&self, told: &Story) -> bool {
        let exits = self.board.state().exits.clone();
        let gave_up = told.as_ref().is_err_and(|halt| {
            matches!(halt.cause, Cause::RunnerEnded | Cause::Mismatch) && self.runner.is_none()
        });
        let is_dumb = |command: &Launched| {
            matches!(exits.get(&command.number), Some(Exit::Code(1..)))
                && command.stdout().text.is_empty()
        };
        let all_failed = !self.commands.is_empty() && self.commands.iter().all(is_dumb);
        let asked = self.board.state().requests > 0;
        !asked && (all_failed || gave_up && (self.launched.is_some() || self.commands.len() < 2))
    }

    pub fn exit_of(&self, command: &Launched) -> Option<Exit> {
        self.board.state().exits.get(&command.number).copied()
    }

    pub fn await_exit(&mut self, command: &Launched, limit: Duration) -> Story<Exit> {
        self.wait(limit, |stage| Ok(stage.exit_of(command)))?.ok_or_else(|| {
            let seconds = limit.as_secs_f64();
            let hang = format!("`{}` hangs: it did not exit within {seconds} s", command.purpose);
            Halt::new(Cause::Deadline, with_last_words(hang, command))
        })
    }

    /// Runs one of the manifest's commands, which has to succeed, and gives its stdout.
    pub fn control(
        &mut self,
        purpose: &str,
        arguments: &[Template],
        extra: &Variables,
    ) -> Story<String> {
        let command = self.begin_command(purpose, arguments, extra, Stdio::null())?;
        self.await_success(&command, self.step_limit())?;
        Ok(command.stdout().text)
    }

    pub(super) fn await_success(&mut self, command: &Launched, limit: Duration) -> Story {
        match self.await_exit(command, limit)? {
            Exit::SUCCESS => Ok(()),
            exit => {
                let failure = format!("`{}` {exit}", command.purpose);
                Err(Halt::new(Cause::RunnerEnded, with_last_words(failure, command)))
            }
        }
    }

    /// Commands start in `folder` from now on, and no longer in the project.
    pub fn work_in(&mut self, folder: &std::path::Path) {
        folder.clone_into(&mut self.cwd);
    }

    /// A command as the cell's user would type it in the project, with no secret around.
    pub fn plain_command(&self, program: impl AsRef<OsStr>) -> Story<process::Command> {
        let mut command = self.quick_command(program)?;
        // SAFETY: `setsid` is a bare system call, which is allowed between fork and exec.
        unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
        Ok(command)
    }

    /// The same without a new session, which spares it a fork of this process.
    pub(super) fn quick_command(&self, program: impl AsRef<OsStr>) -> Story<process::Command> {
        let mut command = process::Command::new(program);
        command.env_clear().current_dir(&self.cwd);
        command.env("PATH", env::join_paths(&self.job.installed.path)?);
        command
            .env("HOME", &self.seeded.home)
            .env("TMPDIR", &self.seeded.tmp)
            .env("LANG", "C.UTF-8");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }

    /// Starts a process of the harness's own. Its exit wakes [`Self::wait`].
    pub fn spawn(&self, command: process::Command) -> Story<(Child, Process)> {
        let board = self.board.clone();
        Ok(self.reaper.spawn(command, move |_| board.post(|_| ()))?)
    }
}

pub(super) fn with_last_words(message: String, command: &Launched) -> String {
    command
        .last_words()
        .map_or(format!("{message}; it printed nothing"), |words| format!("{message}; {words}"))
}
