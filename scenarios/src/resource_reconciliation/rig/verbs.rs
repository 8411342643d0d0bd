//! Calls the runner's verbs, and records the answers that are due.

use runcert_harness::driver::VerbInFlight;
use runcert_harness::evidence::Excerpt;
use runcert_harness::evidence::facts::{Cause, Exit, Halt, VerbReply};
use runcert_harness::stage::Story;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Rig;
use crate::resource_reconciliation::facts::{Answer, ExpectedAnswer, LOCK_PATIENCE, Thing, Topic};
use crate::resource_reconciliation::wire::{Reconcile, Record, Register, Release, Show, Sweep};

pub enum Request {
    Record(Record),
    Register(Register),
    Release(Release),
    Show(Show),
    Reconcile(Reconcile),
    Sweep(Sweep),
}

impl Rig<'_> {
    pub fn start(&mut self, request: &Request) -> Story<VerbInFlight> {
        let verbs = &self.section.verbs;
        let (name, verb, request) = match request {
            Request::Record(request) => ("record", &verbs.record, json!(request)),
            Request::Register(request) => ("register", &verbs.register, json!(request)),
            Request::Release(request) => ("release", &verbs.release, json!(request)),
            Request::Show(request) => ("show", &verbs.show, json!(request)),
            Request::Reconcile(request) => ("reconcile", &verbs.reconcile, json!(request)),
            Request::Sweep(request) => ("sweep", &verbs.sweep, json!(request)),
        };
        self.stage.program.begin_verb(name, name, verb, &request)
    }

    /// A verb may wait for a lock, and a pass may have hundreds of things to release.
    pub fn finish(&mut self, call: VerbInFlight) -> Story<VerbReply> {
        let is_pass = matches!(call.command.purpose.as_str(), "reconcile" | "sweep");
        let limit =
            self.stage.coordinator.step_limit() * if is_pass { 8 } else { 1 } + LOCK_PATIENCE;
        self.stage.program.await_exit(&call.command, limit)?;
        self.stage.program.end_verb(call)
    }

    pub fn ask(&mut self, request: &Request) -> Story<VerbReply> {
        let call = self.start(request)?;
        self.finish(call)
    }

    /// Asks, and records the answer that is due. Returns the command's number.
    pub fn expect(
        &mut self,
        topic: Topic,
        case: &str,
        request: &Request,
        answer: Answer,
    ) -> Story<u32> {
        let command = self.ask(request)?.command;
        self.due(topic, case, command, answer);
        Ok(command)
    }

    pub fn due(&self, topic: Topic, case: &str, command: u32, answer: Answer) {
        self.stage.coordinator.record(&ExpectedAnswer {
            topic,
            case: case.to_owned(),
            command,
            answer,
        });
    }

    /// For a step that only sets the scene: the story cannot go on without it.
    pub fn arrange<T: DeserializeOwned>(&mut self, request: &Request) -> Story<T> {
        let reply = self.ask(request)?;
        let answer = reply.json.as_ref().filter(|_| reply.exit == Exit::SUCCESS);
        answer.and_then(|answer| T::deserialize(answer).ok()).ok_or_else(|| {
            let VerbReply { label, exit, stdout, stderr, .. } = reply;
            let said = Excerpt::of(&(stdout + &stderr)).last_lines();
            Halt::new(
                Cause::Mismatch,
                format!("`{label}` {exit} without the contract's answer: {said}"),
            )
        })
    }
}

pub fn show(operation: &str) -> Request {
    Request::Show(Show { operation: operation.to_owned() })
}

/// The answer that `thing` is registered.
pub fn owned(operation: &str, thing: &Thing) -> Answer {
    Answer::Resource { operation: operation.to_owned(), thing: thing.clone(), owned: true }
}

/// The answer of a `show` that lists just these, all in one condition.
pub fn inventory(things: &[Thing], owned: Option<bool>) -> Answer {
    Answer::Inventory(things.iter().map(|thing| (thing.clone(), owned)).collect())
}
