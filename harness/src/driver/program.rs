//! Launches the runner's program, in a cleared environment and in the caller's manner.

use std::cell::{Cell, RefCell};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use nix::unistd::Uid;
use runcert_probe::AS_SHELL;
use serde_json::Value;

use super::capture::{Capture, Tap, untapped};
use super::emulator::Emulator;
use super::shell::Shell;
use super::source::Source;
use super::{Caller, Launched};
use crate::cell::{Process, Reaper};
use crate::coordinator::{Coordinator, Event, Story};
use crate::evidence::facts::{Cause, Command, CommandExit, Exit, Halt, Outlet, Stream};
use crate::leak::Scanner;
use crate::lock::locked;
use crate::manifest::{Overlay, Template, Variables};

/// What all launches have in common.
pub struct Launchpad {
    pub program: PathBuf,
    /// It stands in for the shell at a terminal.
    pub probe: PathBuf,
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
    commands: Arc<Mutex<Vec<Launched>>>,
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

    pub(super) fn folder(&self) -> PathBuf {
        self.folder.borrow().clone()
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
        locked(&self.commands).clone()
    }

    /// Gives any thread all that the launches which began a session have printed by then.
    pub fn printed_by_runs(&self) -> impl Fn() -> String + Send + use<> {
        let commands = Arc::clone(&self.commands);
        move || {
            let runs =
                Vec::from_iter(locked(&commands).iter().filter(|it| it.purpose == "run").cloned());
            runs.iter().flat_map(|run| [run.stdout().text, run.stderr().text]).collect()
        }
    }

    pub(super) fn next_number(&self) -> u32 {
        locked(&self.commands).len() as u32 + 1
    }

    /// Launches one of the manifest's commands and does not wait for it.
    pub fn launch(
        &self,
        purpose: &str,
        arguments: &[Template],
        extra: &Variables,
        stdin: Stdio,
    ) -> Story<Launched> {
        let command = self.command(&[], purpose, arguments, extra, false)?;
        self.spawn(purpose, command, stdin, Outlet::Pipe, untapped())
    }

    /// The same for a command that sets the runner to work, which has the manner's streams.
    pub(super) fn launch_with_prompt(
        &self,
        purpose: &str,
        arguments: &[Template],
    ) -> Story<Launched> {
        let command = self.with_prompt(&[], purpose, arguments)?;
        self.spawn(purpose, command, self.caller.stdin()?, self.caller.manner().stdout, untapped())
    }

    /// The same for one that speaks a protocol. It gives the runner's stdin too.
    pub(super) fn launch_for_an_editor(
        &self,
        purpose: &str,
        arguments: &[Template],
        tap: Tap,
    ) -> Story<(Launched, PipeWriter)> {
        let (command, (stdin, ours)) = (self.with_prompt(&[], purpose, arguments)?, io::pipe()?);
        Ok((self.spawn(purpose, command, stdin.into(), self.caller.manner().stdout, tap)?, ours))
    }

    /// The same for one that a shell starts at the terminal `device`, whose master is `output`.
    pub(super) fn launch_at_a_terminal(
        &self,
        purpose: &str,
        arguments: &[Template],
        (output, device): (Source, &File),
        screen: Emulator,
    ) -> Story<(Launched, Shell)> {
        let shell = [self.pad.probe.as_os_str(), AS_SHELL.as_ref()];
        let (mut command, arguments) = self.with_prompt(&shell, purpose, arguments)?;
        let ((ours, its_line), (exit, on_exit)) = (UnixStream::pair()?, self.exit_of_the_next());
        command.stdin(device.try_clone()?).stdout(device.try_clone()?);
        command.stderr(OwnedFd::from(its_line));
        let (shell, job) =
            Shell::greet(self.start(command, drop)?, ours, on_exit).map_err(self.unlaunchable())?;
        // Its stderr is the terminal too, so nothing comes apart from its stdout.
        let (streams, fed) = ([output, Source::open(Outlet::Pipe)?.0], screen.clone());
        let tap = Box::new(move |piece: &[u8]| fed.feed(piece));
        Ok((self.follow(purpose, arguments, (job, exit), streams, tap, Some(screen))?, shell))
    }

    fn spawn(
        &self,
        purpose: &str,
        (mut command, arguments): (process::Command, Vec<String>),
        stdin: Stdio,
        outlet: Outlet,
        tap: Tap,
    ) -> Story<Launched> {
        let ((stdout, its_stdout), (stderr, its_stderr)) =
            (Source::open(outlet)?, Source::open(Outlet::Pipe)?);
        command.stdin(stdin).stdout(its_stdout).stderr(its_stderr);
        let (exit, on_exit) = self.exit_of_the_next();
        let process = self.start(command, on_exit)?;
        self.follow(purpose, arguments, (process, exit), [stdout, stderr], tap, None)
    }

    /// Where the next launch's exit will stand, and what puts it there.
    fn exit_of_the_next(&self) -> (Arc<OnceLock<Exit>>, impl FnOnce(Exit) + Send + 'static) {
        let (number, exit) = (self.next_number(), Arc::new(OnceLock::new()));
        let Coordinator { recorder, events, .. } = &*self.coordinator;
        let (recorder, events) = (recorder.clone(), events.clone());
        (exit.clone(), move |how| {
            recorder.record(&CommandExit { command: number, exit: how });
            exit.get_or_init(|| how);
            events.send(Event::ProcessExit);
        })
    }

    fn start(
        &self,
        command: process::Command,
        on_exit: impl FnOnce(Exit) + Send + 'static,
    ) -> Story<Process> {
        let tracer = self.tracer.borrow().clone().filter(|_| !self.is_paused.get());
        let spawned = tracer.as_ref().unwrap_or(&self.pad.reaper).spawn(command, on_exit);
        Ok(spawned.map_err(self.unlaunchable())?.1)
    }

    fn unlaunchable(&self) -> impl FnOnce(io::Error) -> Halt {
        let (program, uid) = (self.pad.program.display(), Uid::effective());
        move |error| {
            Halt::new(Cause::Mismatch, format!("cannot execute {program} as uid {uid}: {error}"))
        }
    }

    /// Records a launch, and reads its streams from now on.
    fn follow(
        &self,
        purpose: &str,
        arguments: Vec<String>,
        (process, exit): (Process, Arc<OnceLock<Exit>>),
        [stdout, stderr]: [Source; 2],
        tap: Tap,
        screen: Option<Emulator>,
    ) -> Story<Launched> {
        let (number, recorder) = (self.next_number(), &self.coordinator.recorder);
        let (purpose, pid) = (purpose.to_owned(), process.pid().as_raw());
        recorder.record(&Command { number, purpose: purpose.clone(), arguments, pid });
        let capture = |source, stream, tap| {
            Capture::start(source, number, stream, self.pad.scanner.stream(), recorder.clone(), tap)
        };
        let stdout = capture(stdout, Stream::Stdout, tap)?;
        let stderr = capture(stderr, Stream::Stderr, untapped())?;
        let launched = Launched { number, purpose, process, exit, stdout, stderr, screen };
        locked(&self.commands).push(launched.clone());
        Ok(launched)
    }

    fn with_prompt(
        &self,
        before: &[&OsStr],
        purpose: &str,
        arguments: &[Template],
    ) -> Story<(process::Command, Vec<String>)> {
        self.command(before, purpose, arguments, &Variables::default(), true)
    }

    /// `before` are the words of a program that starts the runner's.
    fn command(
        &self,
        before: &[&OsStr],
        purpose: &str,
        arguments: &[Template],
        extra: &Variables,
        has_prompt: bool,
    ) -> Story<(process::Command, Vec<String>)> {
        let (variables, overlay) = (self.variables.borrow().overlaid(extra), self.overlay.borrow());
        let arguments = if has_prompt { &overlay.added_to(arguments) } else { arguments };
        let arguments = variables.arguments(arguments).map_err(Halt::unusable(purpose))?;
        let words = [before, &[self.pad.program.as_os_str()]].concat();
        let mut command = process::Command::new(words[0]);
        command.args(&words[1..]).args(&arguments).current_dir(&*self.folder.borrow());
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
        for command in locked(&self.commands).iter() {
            command.stdout.close();
            command.stderr.close();
        }
    }
}
