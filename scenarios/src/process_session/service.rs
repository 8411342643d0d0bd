//! The conversation with the probe's service, in the pieces that the stories share.

use runcert_harness::facts;
use runcert_probe::lines::{ECHO, READY, STOPPED, challenge_in};
use serde::{Deserialize, Serialize};

use crate::prelude::*;

facts!(PolledFor = "polled-for");

/// The model has polled for this line, until it came or the time was up.
#[derive(Serialize, Deserialize)]
pub struct PolledFor {
    pub process: u32,
    pub wanted: Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Line {
    Ready,
    Echo,
    Stopped,
}

impl Line {
    pub fn text(self, challenge: &str) -> String {
        match self {
            Self::Ready => format!("{READY}{challenge}"),
            Self::Echo => format!("{ECHO}{challenge}"),
            Self::Stopped => STOPPED.to_owned(),
        }
    }
}

pub(super) struct Service {
    pub(super) handle: Handle,
}

impl Service {
    pub(super) fn start(stage: &mut Stage) -> Story<Self> {
        Ok(Self { handle: stage.start(Mode::Service)? })
    }

    /// Gives the challenge, which the model learns only from what the runner tells it.
    pub(super) fn poll_until_ready(&mut self, stage: &mut Stage) -> Story<String> {
        stage.await_output(&mut self.handle)?;
        self.poll_for(stage, Line::Ready, |stage, service| {
            challenge_in(&stage.output(service)).is_some()
        })?;
        let output = stage.output(&self.handle);
        challenge_in(&output)
            .map(str::to_owned)
            .ok_or_else(|| self.never_read("ready", "process.readiness"))
    }

    pub(super) fn send_and_poll_until_echoed(
        &mut self,
        stage: &mut Stage,
        challenge: &str,
    ) -> Story {
        stage.write_stdin(&mut self.handle, &format!("{challenge}\n"))?;
        let echo = Line::Echo.text(challenge);
        let echoed = self
            .poll_for(stage, Line::Echo, |stage, service| stage.output(service).contains(&echo))?;
        echoed
            .then_some(())
            .ok_or_else(|| self.never_read("echo", "process.challenge and process.echo"))
    }

    pub(super) fn stop_and_poll_until_stopped(&mut self, stage: &mut Stage) -> Story {
        expect_status(stage, &self.handle, ProcessStatus::Terminated);
        stage.about_to_end(&self.handle, EndedBy::Stop)?;
        stage.terminate(&mut self.handle)?;
        stage.await_aftermath_of_stop(&self.handle)?;
        let said_goodbye = stage.written(&self.handle)?.contains(STOPPED);
        let can_be_polled = !stage.manifest().behaviour.stop_forgets_process;
        if can_be_polled && stage.alive(&self.handle).is_empty() {
            stage.poll_to_end(&mut self.handle)?;
        }
        self.poll_for(stage, Line::Stopped, |stage, service| {
            !can_be_polled || !said_goodbye || stage.output(service).contains(STOPPED)
        })
        .map(drop)
    }

    fn poll_for(
        &mut self,
        stage: &mut Stage,
        line: Line,
        came: impl Fn(&Stage, &Handle) -> bool,
    ) -> Story<bool> {
        let came = stage.poll_until(&mut self.handle, came)?;
        stage.catch_up()?;
        stage.record(&PolledFor { process: self.handle.step, wanted: line });
        Ok(came)
    }

    fn never_read(&self, line: &str, requirements: &str) -> Halt {
        let said = self.handle.last_said();
        let message = format!(
            "the model never read the {line} line (see {requirements}); it was last told: {said}"
        );
        Halt::new(Cause::Deadline, message)
    }
}
