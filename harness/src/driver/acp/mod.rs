//! A runner behind the Agent Client Protocol: runcert is its editor. The editor offers no files and
//! no terminals, so that the runner carries out every call itself.

mod inbox;
mod link;
mod outbox;
mod questions;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as METHODS, AgentCapabilities, AuthenticateRequest, CancelNotification,
    Implementation, InitializeRequest, InitializeResponse, LoadSessionRequest, NewSessionRequest,
    NewSessionResponse, PromptRequest, PromptResponse, ResumeSessionRequest, StopReason,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::inbox::Answer;
use self::link::Link;
use self::questions::{Consent, Questions};
use super::attended::Attended;
use super::{Driver, Launched, Prompt, Refusal, Session};
use crate::cell::Process;
use crate::coordinator::Story;
use crate::evidence::facts::{Cause, Exit, Halt};
use crate::manifest::{self, RunnerProcess};

/// An editor that has closed an agent's stdin waits this long before it sends SIGTERM.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Acp {
    attended: Attended,
    auth: Option<String>,
    /// What holds while the story forbids nothing.
    consent: Consent,
    link: Option<Link>,
    /// Of a session that shares the launch of another.
    own_folder: Option<PathBuf>,
    session: Option<String>,
    /// The id of the latest prompt, or of each of two rivals', with its link.
    prompts: Vec<(Link, i64)>,
    refusal: Option<Refusal>,
}

impl Acp {
    pub fn new(session: Session, declared: &manifest::Acp, runner_process: RunnerProcess) -> Self {
        let consent = if declared.asking.is_some() { Consent::Awaited } else { Consent::Given };
        Self::of(Attended::new(session, runner_process), declared.auth.clone(), consent)
    }

    fn of(attended: Attended, auth: Option<String>, consent: Consent) -> Self {
        let (link, own_folder, session, prompts, refusal) = Default::default();
        Self { attended, auth, consent, link, own_folder, session, prompts, refusal }
    }

    fn connect(&mut self, purpose: Option<&str>, is_new: bool) -> Story<(Link, AgentCapabilities)> {
        let (usual, arguments) = self.attended.command(is_new)?;
        let link =
            Link::open(&self.attended.program, purpose.unwrap_or(usual), &arguments, self.consent)?;
        self.attended.launch.take_up(&link.launched);
        self.link = Some(link.clone());
        let editor = Implementation::new("runcert", env!("CARGO_PKG_VERSION"));
        let hello = InitializeRequest::new(ProtocolVersion::V1).client_info(editor);
        let agent: InitializeResponse = demand(&link, METHODS.initialize, hello)?;
        if agent.protocol_version != ProtocolVersion::V1 {
            return Err(Halt::new(Cause::NotOffered, "the runner does not speak version 1 of ACP"));
        }
        if let Some(method) = self.auth.clone() {
            demand::<Value>(&link, METHODS.authenticate, AuthenticateRequest::new(method))?;
        }
        Ok((link, agent.agent_capabilities))
    }

    fn folder(&self) -> PathBuf {
        self.own_folder.clone().unwrap_or_else(|| self.attended.program.folder())
    }

    fn open_session(&mut self, link: &Link) -> Story {
        let request = NewSessionRequest::new(self.folder());
        let opened: NewSessionResponse = demand(link, METHODS.session_new, request)?;
        self.session = Some(opened.session_id.to_string());
        Ok(())
    }

    /// Launches the runner, and has it take the session up. False if it refuses.
    fn load(&mut self, purpose: Option<&str>) -> Story<(Link, bool)> {
        let (link, offered) = self.connect(purpose, false)?;
        let (session, folder) = (self.session.clone().unwrap_or_default(), self.folder());
        let answer = if offered.load_session {
            link.expect_replay();
            link.call(METHODS.session_load, LoadSessionRequest::new(session, folder))?
        } else if offered.session_capabilities.resume.is_some() {
            link.call(METHODS.session_resume, ResumeSessionRequest::new(session, folder))?
        } else {
            return Err(Halt::new(Cause::NotOffered, "over ACP the runner takes up no session"));
        };
        self.refusal = answer.err().map(|error| Refusal {
            exit: Exit::Code(error.code),
            said: error.message,
            is_reply: true,
        });
        Ok((link, self.refusal.is_none()))
    }

    fn send_task(&mut self, link: Link, is_further: bool) {
        let task = self.attended.task_for(&link.launched, is_further);
        let session = self.session.clone().unwrap_or_default();
        link.inbox().questions.cancelled.remove(&session);
        let id =
            link.request(METHODS.session_prompt, PromptRequest::new(session, vec![task.into()]));
        self.prompts.push((link, id));
    }

    fn end(&self, link: &Link) -> Story {
        let coordinator = &self.attended.program.coordinator;
        link.outbox.close();
        if link.launched.process.is_alive() {
            coordinator.begin_grace(Duration::ZERO);
            coordinator.sees_exit(&link.launched.process, coordinator.scaled(PATIENCE));
            self.attended.terminate(&link.launched)?;
        }
        Ok(())
    }

    fn answer(&self) -> Option<Answer> {
        let (link, id) = self.prompts.last()?;
        link.answer_to(*id)
    }
}

/// A request without whose result nothing can be played.
fn demand<T: DeserializeOwned>(link: &Link, method: &str, parameters: impl Serialize) -> Story<T> {
    let problem = match link.call(method, parameters)?.map(serde_json::from_value) {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(error)) => format!("the answer to `{method}` cannot be used: {error}"),
        Err(refusal) => format!("`{method}` got the error {}", refusal.message),
    };
    Err(Halt::new(Cause::Mismatch, problem))
}

fn how_it_ended((link, id): &(Link, i64)) -> Option<String> {
    let exit = link.launched.exit();
    match link.answer_to(*id) {
        Some(Ok(result)) => Some(format!("the prompt ended as {}", result["stopReason"])),
        Some(Err(refusal)) => Some(format!("the prompt got the error {}", refusal.message)),
        None => exit.map(|exit| format!("the runner {exit}")),
    }
}

impl Driver for Acp {
    fn prompt(&mut self, how: Prompt) -> Story {
        let is_guest = self.own_folder.is_some();
        let running = self.link.clone().filter(Link::is_usable);
        let running = running.filter(|_| how == Prompt::FollowUp || is_guest);
        if running.is_none() {
            self.close()?;
        }
        (self.prompts, self.refusal) = Default::default();
        let is_further = running.is_some();
        let link = match running {
            Some(link) => link,
            None if how == Prompt::NewSession => self.connect(None, true)?.0,
            None => self.load(None)?.0,
        };
        if let Some(refusal) = &self.refusal {
            let refused = format!("the session was not loaded: {}", refusal.said);
            return Err(Halt::new(Cause::RunnerEnded, refused));
        }
        if how == Prompt::NewSession {
            self.open_session(&link)?;
        }
        self.send_task(link, is_further);
        Ok(())
    }

    fn resume_twice(&mut self) -> Story<[Launched; 2]> {
        self.close()?;
        self.prompts.clear();
        let mut rival = || -> Story<Launched> {
            let (link, is_loaded) = self.load(Some("rival resume"))?;
            let launched = link.launched.clone();
            if is_loaded {
                self.send_task(link, false)
            } else {
                self.end(&link)?
            }
            Ok(launched)
        };
        Ok([rival()?, rival()?])
    }

    fn permission_request(&mut self, _: bool) -> Story<Option<String>> {
        Ok(self.link.as_ref().and_then(|link| link.inbox().questions.oldest()))
    }

    fn answer_permission(&mut self, action: &str, approved: bool) -> Story {
        self.link.iter().for_each(|link| link.inbox().answer(|all| all.decide(action, approved)));
        Ok(())
    }

    fn withhold_permission(&mut self, on: bool) {
        let consent = if on { Consent::Refused } else { self.consent };
        self.link.iter().for_each(|link| link.inbox().questions.consent = consent);
    }

    fn interrupt(&mut self) -> Story {
        if let Some((link, session)) = self.link.as_ref().zip(self.session.clone()) {
            link.notify(METHODS.session_cancel, CancelNotification::new(session.clone()));
            let mut inbox = link.inbox();
            inbox.questions.cancelled.insert(session);
            inbox.answer(Questions::settle);
        }
        Ok(())
    }

    fn hang_up(&mut self) -> Story {
        self.link.iter().for_each(|link| link.outbox.close());
        Ok(())
    }

    fn close(&mut self) -> Story {
        let links = self.prompts.iter().map(|(link, _)| link);
        links.chain(&self.link).try_for_each(|link| self.end(link))
    }

    fn ask_for_status(&mut self) -> Story {
        Ok(())
    }

    fn ended(&self) -> Option<String> {
        if self.prompts.is_empty() {
            return self
                .refusal
                .as_ref()
                .map(|it| it.said.clone())
                .or(self.attended.launch.ended());
        }
        self.prompts.iter().map(how_it_ended).collect::<Option<Vec<_>>>()?.pop()
    }

    fn is_within_limits(&self) -> Story {
        self.link.iter().try_for_each(Link::is_within_limits)
    }

    fn is_at_rest(&mut self) -> Story<bool> {
        self.is_within_limits().map(|()| self.ended().is_some())
    }

    fn went_well(&self) -> bool {
        let result = self.answer().and_then(Result::ok);
        let response = result.and_then(|it| serde_json::from_value::<PromptResponse>(it).ok());
        response.is_some_and(|response| response.stop_reason == StopReason::EndTurn)
    }

    fn refusal(&self) -> Option<Refusal> {
        let by_prompt = self.answer().and_then(Result::err).map(|error| Refusal {
            exit: Exit::Code(error.code),
            said: error.message,
            is_reply: true,
        });
        self.refusal.clone().or(by_prompt).or_else(|| self.attended.launch.refusal())
    }

    fn had_nothing_to_resume(&self) -> bool {
        false
    }

    fn stays_up(&self) -> bool {
        true
    }

    fn can_follow_up(&self) -> bool {
        true
    }

    fn knows_session(&mut self) -> bool {
        self.session.is_some()
    }

    fn beside(&self, folder: &Path) -> Option<Box<dyn Driver>> {
        let launch = &self.attended.launch;
        let attended = Attended::new(launch.session.clone(), launch.runner_process);
        Some(Box::new(Self {
            link: self.link.clone(),
            own_folder: Some(folder.to_owned()),
            ..Self::of(attended, self.auth.clone(), self.consent)
        }))
    }

    fn seeks_client(&self) -> bool {
        self.attended.launch.seeks_client()
    }

    fn heard_from(&mut self, client: Option<Process>) -> Story {
        self.attended.heard_from(client)
    }

    fn runner(&self) -> Option<&Process> {
        self.attended.launch.runner()
    }

    fn launched(&self) -> Option<&Launched> {
        self.attended.launch.launched()
    }
}
