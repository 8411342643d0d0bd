//! What the drivers share whose runner stays up and waits for its user: one launch takes many tasks.

use std::rc::Rc;

use super::{Driver, Foreground, Launched, Program, Session};
use crate::cell::{Process, Role, descendants};
use crate::coordinator::Story;
use crate::evidence::facts::{Cause, Halt, TaskGiven};
use crate::manifest::{RunnerProcess, Template};

pub(super) struct Attended {
    /// It knows which process of the latest launch is the runner.
    pub(super) launch: Foreground,
    pub(super) program: Rc<Program>,
}

impl Attended {
    pub(super) fn new(session: Session, runner_process: RunnerProcess) -> Self {
        Self { program: session.program.clone(), launch: Foreground::new(session, runner_process) }
    }

    /// The name of the command that opens a session or takes one up, and its arguments.
    pub(super) fn command(&self, is_new: bool) -> Story<(&'static str, Vec<Template>)> {
        let commands = &self.launch.session.commands;
        let (purpose, given) =
            if is_new { ("run", &commands.run) } else { ("resume", &commands.resume) };
        let missing = || Halt::new(Cause::NotOffered, "the manifest has no `terminal.resume`");
        Ok((purpose, given.clone().ok_or_else(missing)?))
    }

    /// The task that is due, which is recorded as given to `launched`.
    pub(super) fn task_for(&self, launched: &Launched, is_further: bool) -> String {
        let (command, task) = (launched.number, self.program.variable("task"));
        self.program.coordinator.record(&TaskGiven { command, task: task.clone(), is_further });
        task
    }

    /// What stands between the user and the runner may stay when that is killed, to tell of it.
    pub(super) fn heard_from(&mut self, client: Option<Process>) -> Story {
        let was_sought = self.launch.seeks_client();
        self.launch.heard_from(client)?;
        let Session { runner: Some(runner), launched: Some(launched), roles, .. } =
            &self.launch.session
        else {
            return Ok(());
        };
        let everyone = if was_sought { descendants()? } else { Vec::new() };
        let find = |pid| everyone.iter().find(|one| one.pid == pid);
        let mut below = find(runner.pid().as_raw());
        while let Some(own) = below.filter(|one| one.pid != launched.process.pid().as_raw()) {
            below = find(own.parent);
            let wrapper = below.and_then(Process::open_described);
            wrapper.into_iter().for_each(|wrapper| roles.assign(wrapper, Role::Wrapper));
        }
        Ok(())
    }

    /// For a launch that did not end when it was asked to. The runner behind a wrapper is told too.
    pub(super) fn terminate(&self, launched: &Launched) -> Story {
        let session = &self.launch.session;
        let is_latest = session.launched.iter().any(|latest| latest.number == launched.number);
        let runner = session.living_runner().filter(|_| is_latest);
        for process in runner.into_iter().chain([&launched.process]).filter(|it| it.is_alive()) {
            session.await_end(
                process,
                process.signal(libc::SIGTERM.try_into()?).map_err(Halt::from),
            )?;
        }
        Ok(())
    }
}
