//! A runner that stays up: a prompt is a short command, and further commands ask how it stands.

use nix::sys::signal::Signal;

use super::{Driver, Launched, Prompt, Session};
use crate::cell::{Process, descendants};
use crate::coordinator::Story;
use crate::evidence::facts::{Cause, Exit, Halt};
use crate::manifest::{self, Variables};

pub struct Daemon {
    session: Session,
    declared: manifest::Daemon,
    /// The present run's status by the daemon's own record, once that is final.
    final_status: Box<dyn Fn() -> Option<String>>,
}

impl Daemon {
    pub fn new(
        session: Session,
        declared: manifest::Daemon,
        final_status: impl Fn() -> Option<String> + 'static,
    ) -> Self {
        Self { session, declared, final_status: Box::new(final_status) }
    }

    fn status(&self) -> Story<Launched> {
        self.session.program.control("status", &self.declared.status, &Variables::default())
    }

    /// Waits for the command that brings the daemon up, and asks which process that is.
    fn identify(&mut self, command: &Launched) -> Story {
        let program = &self.session.program;
        program.await_success(command, program.coordinator.launch_limit())?;
        self.session.note_id();
        let status = self.status()?;
        let mismatch = |problem: &str| Halt::new(Cause::Mismatch, status.with_last_words(problem));
        let said = status.stdout().text;
        let pid = self.declared.pid.find(&said).and_then(|pid| pid.trim().parse::<i32>().ok());
        let pid =
            pid.ok_or_else(|| mismatch("the runner never came up: `daemon.pid` finds no pid"))?;
        // Only a process of this cell is ever taken for the runner, whatever the status says.
        let process =
            descendants()?.iter().find(|found| found.pid == pid).and_then(Process::open_described);
        let process = process
            .ok_or_else(|| mismatch(&format!("the daemon's pid {pid} is not in the cell")))?;
        let boot_id = self.declared.boot_id.as_ref().and_then(|finder| finder.find(&said));
        self.session.adopt(process, command, boot_id);
        Ok(())
    }
}

impl Driver for Daemon {
    fn prompt(&mut self, how: Prompt) -> Story {
        let command = self.session.launch(how)?;
        self.identify(&command)
    }

    fn resume_twice(&mut self) -> Story<[Launched; 2]> {
        let (both, program) = (self.session.launch_rivals()?, self.session.program.clone());
        let exit_of = |rival| program.await_exit(rival, program.coordinator.launch_limit());
        let (first, _) = (exit_of(&both[0])?, exit_of(&both[1])?);
        let winner = &both[usize::from(first != Exit::SUCCESS)];
        self.session.launched = Some(winner.clone());
        self.identify(winner).map(|()| both)
    }

    fn permission_request(&mut self, even_if_just_asked: bool) -> Story<Option<String>> {
        self.session.permission_request(even_if_just_asked)
    }

    fn answer_permission(&mut self, action: &str, approved: bool) -> Story {
        self.session.answer_permission(action, approved)
    }

    fn interrupt(&mut self) -> Story {
        self.session.interrupt()
    }

    fn close(&mut self) -> Story {
        let Some(daemon) = self.session.living_runner() else {
            return self.session.terminate_launch();
        };
        let asked = match &self.declared.stop {
            Some(stop) => {
                self.session.program.control("stop", stop, &Variables::default()).map(drop)
            }
            None => daemon.signal(Signal::SIGTERM).map_err(Halt::from),
        };
        self.session.await_end(daemon, asked)
    }

    fn ask_for_status(&mut self) -> Story {
        self.status().map(drop)
    }

    fn ended(&self) -> Option<String> {
        self.session.launched.as_ref()?.exit()?;
        match self.session.living_runner() {
            None => Some("the daemon ended".to_owned()),
            Some(_) => (self.final_status)().map(|status| format!("the run became `{status}`")),
        }
    }

    fn is_at_rest(&mut self) -> Story<bool> {
        match self.declared.idle.clone() {
            _ if self.ended().is_some() => Ok(true),
            Some(idle) if self.session.may_ask_again() => {
                Ok(idle.matches(&self.status()?.stdout().text))
            }
            _ => Ok(false),
        }
    }

    fn went_well(&self) -> bool {
        self.session.living_runner().is_some() && (self.final_status)().as_deref() != Some("failed")
    }

    fn had_nothing_to_resume(&self) -> bool {
        self.session.living_runner().is_some()
    }

    fn stays_up(&self) -> bool {
        true
    }

    /// A daemon's resume need not carry a task.
    fn can_follow_up(&self) -> bool {
        self.session.commands.follow_up.is_some()
    }

    fn knows_session(&mut self) -> bool {
        self.session.can_be_resumed()
    }

    fn seeks_client(&self) -> bool {
        false
    }

    fn heard_from(&mut self, _: Option<Process>) -> Story {
        Ok(())
    }

    fn runner(&self) -> Option<&Process> {
        self.session.runner.as_ref()
    }

    fn launched(&self) -> Option<&Launched> {
        self.session.launched.as_ref()
    }
}
