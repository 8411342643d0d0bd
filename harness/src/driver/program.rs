//! Launches the runner's program, in a cleared environment and in the caller's manner.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use nix::unistd::Uid;
use serde_json::Value;

use super::capture::Capture;
use super::source::Source;
use super::{Caller, Launched};
use crate::cell::Reaper;
use crate::coordinator::{Coordinator, Event, Story};
use crate::evidence::facts::{Cause, Command, CommandExit, Exit, Halt, Outlet, Stream};
use crate::leak::Scanner;
use crate::manifest::{Overlay, Template, Variables};

/// What all launches have in common.
pub struct Launchpad {
    pub program: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    pub reaper: Reaper,
    pub scanner: Scanner,
}

/// Shared by the driver and the story, which both launch commands.
pub struct Program {
    pad: Launchpad,
    pub caller: Caller,
    pub(super) coordinator: Rc<Coordinator>,
    folder: RefCell<PathBuf>,
    variables: RefCell<Variables>,
    overlay: RefCell<Overlay>,
    /// Starts the commands while a trace is under way, unless that is paused.
    tracer: RefCell<Option<Reaper>>,
    is_paused: Cell<bool>,
    commands: RefCell<Vec<Launched>>,
}

impl Program {
    pub fn new(
        pad: Launchpad,
        folder: &Path,
        variables: Variables,
        coordinator: Rc<Coordinator>,
    ) -> Self {
        let (caller, overlay, tracer, is_paused, commands) = Default::default();
        let (folder, variables) = (RefCell::new(folder.to_owned()), RefCell::new(variables));
        Self { pad, caller, coordinator, folder, variables, overlay, tracer, is_paused, commands }
    }

    /// What the manifest's templates are filled with now.
    pub fn variables(&self) -> Variables {
        self.variables.borrow().clone()
    }

    pub fn variable(&self, name: &str) -> String {
        self.variables.borrow().get(name).and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    pub fn set(&self, name: &str, value: impl Into<Value>) {
        self.variables.borrow_mut().set(name, value);
    }

    pub fn swap_variables(&self, others: &mut Variables) {
        std::mem::swap(&mut *self.variables.borrow_mut(), others);
    }

    /// Takes an overlay in place of the one that it gives back. Files are for the caller to write.
    pub fn configure(&self, overlay: Overlay) -> Overlay {
        self.overlay.replace(overlay)
    }

    /// Commands start in `folder` from now on.
    pub fn work_in(&self, folder: &Path) {
        folder.clone_into(&mut self.folder.borrow_mut());
    }

    pub fn trace_with(&self, tracer: Option<Reaper>) {
        self.tracer.replace(tracer);
    }

    /// A command that is launched while this is off has no crash points, as suits a retry.
    pub fn set_tracing(&self, on: bool) {
        self.is_paused.set(!on);
    }

    /// Every launch so far.
    pub fn commands(&self) -> Vec<Launched> {
        self.commands.borrow().clone()
    }

    pub(super) fn next_number(&self) -> u32 {
        self.commands.borrow().len() as u32 + 1
    }

    /// Launches one of the manifest's commands and does not wait for it.
    pub fn launch(
        &self,
        purpose: &str,
        arguments: &[Template],
        extra: &Variables,
        stdin: Stdio,
    ) -> Story<Launched> {
        self.spawn(purpose, self.command(purpose, arguments, extra, false)?, stdin, Outlet::Pipe)
    }

    /// The same for a command that sets the runner to work, which has the manner's streams.
    pub(super) fn launch_with_prompt(
        &self,
        purpose: &str,
        arguments: &[Template],
    ) -> Story<Launched> {
        let command = self.command(purpose, arguments, &Variables::default(), true)?;
        self.spawn(purpose, command, self.caller.stdin()?, self.caller.manner().stdout)
    }

    fn spawn(
        &self,
        purpose: &str,
        (mut command, arguments): (process::Command, Vec<String>),
        stdin: Stdio,
        outlet: Outlet,
    ) -> Story<Launched> {
        let ((stdout, its_stdout), (stderr, its_stderr)) =
            (Source::open(outlet)?, Source::open(Outlet::Pipe)?);
        command.stdin(stdin).stdout(its_stdout).stderr(its_stderr);
        let (number, exit) = (self.next_number(), Arc::new(OnceLock::new()));
        let Coordinator { recorder, events, .. } = &*self.coordinator;
        let on_exit = {
            let (recorder, events, exit) = (recorder.clone(), events.clone(), exit.clone());
            move |how| {
                recorder.record(&CommandExit { command: number, exit: how });
                exit.get_or_init(|| how);
                events.send(Event::ProcessExit);
            }
        };
        let tracer = self.tracer.borrow().clone().filter(|_| !self.is_paused.get());
        let spawned = tracer.as_ref().unwrap_or(&self.pad.reaper).spawn(command, on_exit);
        let (_, process) = spawned.map_err(|error| {
            let (program, uid) = (self.pad.program.display(), Uid::effective());
            Halt::new(Cause::Mismatch, format!("cannot execute {program} as uid {uid}: {error}"))
        })?;
        let (purpose, pid) = (purpose.to_owned(), process.pid().as_raw());
        recorder.record(&Command { number, purpose: purpose.clone(), arguments, pid });

        let capture = |source, stream| {
            Capture::start(source, number, stream, self.pad.scanner.stream(), recorder.clone())
        };
        let (stdout, stderr) = (capture(stdout, Stream::Stdout)?, capture(stderr, Stream::Stderr)?);
        let launched = Launched { number, purpose, process, exit, stdout, stderr };
        self.commands.borrow_mut().push(launched.clone());
        Ok(launched)
    }

    fn command(
        &self,
        purpose: &str,
        arguments: &[Template],
        extra: &Variables,
        has_prompt: bool,
    ) -> Story<(process::Command, Vec<String>)> {
        let (variables, overlay) = (self.variables.borrow().overlaid(extra), self.overlay.borrow());
        let arguments = if has_prompt { &overlay.added_to(arguments) } else { arguments };
        let arguments = variables.arguments(arguments).map_err(Halt::unusable(purpose))?;
        let mut command = process::Command::new(&self.pad.program);
        command.args(&arguments).current_dir(&*self.folder.borrow());
        command.env_clear().envs(self.pad.environment.iter().cloned());
        self.caller.prepare(&mut command, has_prompt)?;
        for (name, value) in &overlay.env {
            command.env(name, variables.text(value).map_err(Halt::unusable("env"))?);
        }
        Ok((command, arguments))
    }

    pub fn await_exit(&self, command: &Launched, limit: Duration) -> Story<Exit> {
        self.coordinator.wait(limit, || Ok(command.exit()))?.ok_or_else(|| {
            let seconds = limit.as_secs_f64();
            let hang = format!("`{}` hangs: it did not exit within {seconds} s", command.purpose);
            Halt::new(Cause::Deadline, command.with_last_words(&hang))
        })
    }

    pub(super) fn await_success(&self, command: &Launched, limit: Duration) -> Story {
        match self.await_exit(command, limit)? {
            Exit::SUCCESS => Ok(()),
            exit => {
                let failure = format!("`{}` {exit}", command.purpose);
                Err(Halt::new(Cause::RunnerEnded, command.with_last_words(&failure)))
            }
        }
    }

    /// Runs one of the manifest's commands, which has to succeed.
    pub fn control(
        &self,
        purpose: &str,
        arguments: &[Template],
        extra: &Variables,
    ) -> Story<Launched> {
        let command = self.launch(purpose, arguments, extra, Stdio::null())?;
        self.await_success(&command, self.coordinator.step_limit()).map(|()| command)
    }

    /// Records the output that is still open, since a daemon may hold it for ever.
    pub fn close_output(&self) {
        for command in self.commands.borrow().iter() {
            command.stdout.close();
            command.stderr.close();
        }
    }
}
