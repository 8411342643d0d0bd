//! The connection to one launch of an agent.

use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::Serialize;
use serde_json::{Value, json};

use super::inbox::{Answer, Inbox};
use super::outbox::Outbox;
use super::questions::Consent;
use crate::coordinator::{Coordinator, Story};
use crate::driver::{Launched, Program};
use crate::evidence::facts::{AcpRequest, Cause, Halt};
use crate::lock::locked;
use crate::manifest::Template;

#[derive(Clone)]
pub(super) struct Link {
    pub launched: Launched,
    pub outbox: Outbox,
    inbox: Arc<Mutex<Inbox>>,
    coordinator: Rc<Coordinator>,
}

impl Link {
    pub(super) fn open(
        program: &Program,
        purpose: &str,
        arguments: &[Template],
        consent: Consent,
    ) -> Story<Self> {
        let (coordinator, (outbox, queue)) = (program.coordinator.clone(), Outbox::new());
        let (recorder, events) = (coordinator.recorder.clone(), coordinator.events.clone());
        let inbox = Inbox::new(program.next_number(), consent, outbox.clone(), recorder, events);
        let inbox = Arc::new(Mutex::new(inbox));
        let fed = inbox.clone();
        let tap = Box::new(move |piece: &[u8]| locked(&fed).feed(piece));
        let (launched, stdin) = program.launch_for_an_editor(purpose, arguments, tap)?;
        queue.deliver_to(stdin)?;
        Ok(Self { launched, outbox, inbox, coordinator })
    }

    pub(super) fn inbox(&self) -> MutexGuard<'_, Inbox> {
        locked(&self.inbox)
    }

    pub(super) fn is_usable(&self) -> bool {
        self.outbox.is_open() && self.launched.process.is_alive()
    }

    /// Gives the request's id.
    pub(super) fn request(&self, method: &str, parameters: impl Serialize) -> i64 {
        let id = {
            let answers = &mut self.inbox().answers;
            let id = answers.len() as i64;
            answers.insert(id, None);
            id
        };
        self.send(Some(id), method, json!(parameters));
        id
    }

    pub(super) fn notify(&self, method: &str, parameters: impl Serialize) {
        self.send(None, method, json!(parameters));
    }

    fn send(&self, id: Option<i64>, method: &str, parameters: Value) {
        let (command, session) = (self.launched.number, parameters["sessionId"].as_str());
        let session = session.map(str::to_owned);
        self.coordinator.record(&AcpRequest { command, id, method: method.to_owned(), session });
        let mut message = json!({ "method": method, "params": parameters });
        id.into_iter().for_each(|id| message["id"] = id.into());
        self.outbox.send(&message);
    }

    /// From the next request until its answer, what the agent says is a replay.
    pub(super) fn expect_replay(&self) {
        let mut inbox = self.inbox();
        inbox.replay = Some((inbox.answers.len() as i64, String::new()));
    }

    pub(super) fn answer_to(&self, id: i64) -> Option<Answer> {
        if self.launched.exit().is_some() {
            self.launched.stdout.catch_up();
        }
        self.inbox().answers.get(&id).cloned().flatten()
    }

    /// Halts the story once the agent has passed a limit.
    pub(super) fn is_within_limits(&self) -> Story {
        let excess = self.inbox().excess.clone();
        excess.map_or(Ok(()), |it| Err(Halt::new(Cause::Mismatch, format!("the runner {it}"))))
    }

    /// Makes a request, and waits for its answer.
    pub(super) fn call(&self, method: &str, parameters: impl Serialize) -> Story<Answer> {
        let (id, limit) = (self.request(method, parameters), self.coordinator.launch_limit());
        let halt = |cause, what: String| Halt::new(cause, self.launched.with_last_words(&what));
        let answer = self.coordinator.wait(limit, || {
            self.is_within_limits()?;
            match (self.launched.exit(), self.answer_to(id)) {
                (Some(exit), None) => Err(halt(
                    Cause::RunnerEnded,
                    format!("the runner {exit} before it answered `{method}`"),
                )),
                (_, answer) => Ok(answer),
            }
        })?;
        let seconds = limit.as_secs_f64();
        answer.ok_or_else(|| {
            halt(
                Cause::Deadline,
                format!("waited {seconds} s in vain for the answer to `{method}`"),
            )
        })
    }
}
