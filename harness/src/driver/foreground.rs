//! A runner that lasts as long as its run: each prompt is a launch, and its exit is the run's end.

use super::{Driver, Launched, Prompt, Session};
use crate::cell::Process;
use crate::coordinator::Story;
use crate::evidence::facts::{Cause, Exit, Halt};
use crate::manifest::RunnerProcess;

pub struct Foreground {
    pub(super) session: Session,
    pub(super) runner_process: RunnerProcess,
    /// The latest launch, until it is known which of its processes is the runner.
    unidentified: Option<Launched>,
}

impl Foreground {
    pub fn new(session: Session, runner_process: RunnerProcess) -> Self {
        Self { session, runner_process, unidentified: None }
    }

    /// Takes a launch that another driver has made for its latest.
    pub(super) fn take_up(&mut self, launched: &Launched) {
        self.session.launched = Some(launched.clone());
        self.unidentified = Some(launched.clone());
    }

    fn exit(&self) -> Option<Exit> {
        self.session.launched.as_ref()?.exit()
    }
}

impl Driver for Foreground {
    fn prompt(&mut self, how: Prompt) -> Story {
        self.unidentified = Some(self.session.launch(how)?);
        Ok(())
    }

    fn resume_twice(&mut self) -> Story<[Launched; 2]> {
        let both = self.session.launch_rivals()?;
        self.session.launched = Some(both[1].clone());
        Ok(both)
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
        self.session.terminate_launch()
    }

    fn ask_for_status(&mut self) -> Story {
        Ok(())
    }

    fn take_note(&mut self) {
        self.session.note_id();
    }

    fn ended(&self) -> Option<String> {
        self.exit().map(|exit| format!("the runner {exit}"))
    }

    fn is_at_rest(&mut self) -> Story<bool> {
        Ok(self.exit().is_some())
    }

    fn went_well(&self) -> bool {
        self.exit() == Some(Exit::SUCCESS)
    }

    /// Only a runner with a command of its own for further tasks has a resume that carries none.
    fn had_nothing_to_resume(&self) -> bool {
        self.session.commands.follow_up.is_some() && self.went_well()
    }

    fn stays_up(&self) -> bool {
        false
    }

    fn can_follow_up(&self) -> bool {
        true
    }

    fn knows_session(&mut self) -> bool {
        self.session.can_be_resumed()
    }

    fn seeks_client(&self) -> bool {
        self.unidentified.is_some() && self.runner_process == RunnerProcess::ModelClient
    }

    fn heard_from(&mut self, client: Option<Process>) -> Story {
        let is_sought = self.seeks_client();
        let Some(command) = self.unidentified.take() else { return Ok(()) };
        let unseen = "no process was seen to hold the connection to the model";
        let runner = if is_sought { client } else { Some(command.process.clone()) };
        self.session.adopt(
            runner.ok_or_else(|| Halt::new(Cause::Mismatch, unseen))?,
            &command,
            None,
        );
        Ok(())
    }

    fn runner(&self) -> Option<&Process> {
        self.session.runner.as_ref()
    }

    fn launched(&self) -> Option<&Launched> {
        self.session.launched.as_ref()
    }
}
