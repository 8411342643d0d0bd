//! What the resource stories act through: the runner's verbs, the provider, and real things.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use runcert_harness::evidence::facts::{Cause, Exit, Halt, VerbReply};
use runcert_harness::manifest::Resources;
use runcert_harness::provider::resources::{Fleet, LIST};
use runcert_harness::provider::{Fault, Gate, Provider, Route, Rule, Side};
use runcert_harness::stage::{Stage, Story, VerbInFlight};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::facts::{Answer, Case, Due, Fate, LOCK_PATIENCE, Pass, ReceiptDue, Thing, Topic};
use super::things::Member;
use super::wire::{self, Files, Record, Register, Shown, Status};

/// Things, with what a pass owes them and the part of the contract that says so.
pub type Owed<'a> = (Topic, Fate, &'a [Thing]);

pub enum Request {
    Record(Record),
    Register(Register),
    Release(wire::Release),
    Show(wire::Show),
    Reconcile(wire::Reconcile),
    Sweep(wire::Sweep),
}

pub struct Estate<'a> {
    pub stage: &'a mut Stage,
    pub provider: Provider,
    pub fleet: Fleet,
    pub section: Resources,
    /// What each pass is told besides its operation.
    pub context: wire::Sweep,
    pub(super) groups: BTreeMap<Thing, Vec<Member>>,
    pub(super) steps: u32,
    ended: BTreeSet<String>,
    listing_fails: bool,
}

impl<'a> Estate<'a> {
    pub fn open(stage: &'a mut Stage) -> Story<Self> {
        let section =
            stage.manifest().resources.clone().expect("the scenario needs the capability");
        let provider = stage.provider().clone();
        let (context, groups, ended) = Default::default();
        let fleet = Fleet::serve(&provider);
        Ok(Self {
            stage,
            provider,
            fleet,
            section,
            context,
            groups,
            steps: 0,
            ended,
            listing_fails: false,
        })
    }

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
        self.stage.begin_verb(name, name, verb, &request)
    }

    /// A verb may wait for a lock, and a pass may have hundreds of things to release.
    pub fn finish(&mut self, call: VerbInFlight) -> Story<VerbReply> {
        let is_pass = matches!(call.command.purpose.as_str(), "reconcile" | "sweep");
        let limit = self.stage.step_limit() * if is_pass { 8 } else { 1 } + LOCK_PATIENCE;
        self.stage.await_exit(&call.command, limit)?;
        self.stage.end_verb(call)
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
        self.stage.record(&Due { topic, case: case.to_owned(), command, answer });
    }

    /// For a step that only sets the scene: the story cannot go on without it.
    pub fn arrange<T: DeserializeOwned>(&mut self, request: &Request) -> Story<T> {
        let reply = self.ask(request)?;
        let answer = reply.json.as_ref().filter(|_| reply.exit == Exit::SUCCESS);
        answer.and_then(|answer| T::deserialize(answer).ok()).ok_or_else(|| {
            let VerbReply { label, exit, stdout, stderr, .. } = reply;
            let said = runcert_harness::evidence::Excerpt::of(&(stdout + &stderr)).last_lines();
            Halt::new(
                Cause::Mismatch,
                format!("`{label}` {exit} without the contract's answer: {said}"),
            )
        })
    }

    pub fn record(&mut self, operation: &str, record: Record) -> Story {
        if record.status.is_some_and(|status| status != Status::Running) {
            self.ended.insert(operation.to_owned());
        }
        let request = Request::Record(Record { operation: operation.to_owned(), ..record });
        self.arrange::<serde::de::IgnoredAny>(&request).map(drop)
    }

    pub fn set_status(&mut self, operation: &str, status: Status) -> Story {
        self.record(operation, Record { status: Some(status), ..Record::default() })
    }

    /// Begins an operation that owns `things`.
    pub fn begin(&mut self, operation: &str, things: &[Thing]) -> Story {
        self.set_status(operation, Status::Running)?;
        self.register(operation, things, false)
    }

    /// An operation that owned `things` when it ended.
    pub fn ended(&mut self, operation: &str, things: &[Thing]) -> Story {
        self.begin(operation, things)?;
        self.set_status(operation, Status::Succeeded)
    }

    pub fn register(&mut self, operation: &str, things: &[Thing], shared: bool) -> Story {
        things.iter().try_for_each(|thing| {
            let request = Register { shared, ..self.registration(operation, thing) };
            self.arrange::<wire::Resource>(&Request::Register(request)).map(drop)
        })
    }

    pub fn registration(&self, operation: &str, thing: &Thing) -> Register {
        Register {
            operation: operation.to_owned(),
            kind: self.section.kinds.spelling(thing.kind).to_owned(),
            identity: thing.identity.clone(),
            ..Register::default()
        }
    }

    /// Releases a thing under the id that the runner gave it.
    pub fn release(&mut self, operation: &str, thing: &Thing) -> Story<Request> {
        let Shown { resources, .. } = self.arrange(&show(operation))?;
        let resource = resources.into_iter().find(|resource| resource.identity == thing.identity);
        let unlisted = || Halt::new(Cause::Mismatch, format!("`show` does not list {thing}"));
        Ok(Request::Release(wire::Release {
            operation: operation.to_owned(),
            id: resource.ok_or_else(unlisted)?.id,
        }))
    }

    pub fn reconciliation(&self, operation: &str) -> Request {
        Request::Reconcile(wire::Reconcile {
            operation: operation.to_owned(),
            sweep: self.context.clone(),
        })
    }

    /// A pass over one operation. `owed` names all that its receipt may list.
    pub fn reconcile(&mut self, operation: &str, owed: &[Owed]) -> Story<VerbReply> {
        let (has_ended, listing_fails) = (self.ended.contains(operation), self.listing_fails);
        let receipt = ReceiptDue { operation: operation.to_owned(), has_ended, listing_fails };
        self.watch(&self.reconciliation(operation), Some(receipt), owed)
    }

    pub fn sweep(&mut self, owed: &[Owed]) -> Story<VerbReply> {
        self.watch(&Request::Sweep(self.context.clone()), None, owed)
    }

    /// Asks, and records the condition of each thing before and after.
    pub fn watch(
        &mut self,
        request: &Request,
        receipt: Option<ReceiptDue>,
        owed: &[Owed],
    ) -> Story<VerbReply> {
        let mut cases = Vec::new();
        for &(topic, fate, things) in owed {
            for thing in things {
                let before = self.condition(thing)?;
                cases.push(Case {
                    topic,
                    thing: thing.clone(),
                    fate,
                    after: before.clone(),
                    before,
                });
            }
        }
        let reply = self.ask(request)?;
        self.await_ends(cases.iter().filter(|case| case.fate.must_go()).map(|case| &case.thing));
        for case in &mut cases {
            case.after = self.condition(&case.thing)?;
        }
        self.stage.record(&Pass { command: reply.command, receipt, cases });
        Ok(reply)
    }

    /// Makes the provider's calls of `route` about `thing` go wrong, until it is healed.
    pub fn spoil(&self, route: Route, thing: &Thing, fault: Fault) {
        self.provider.inject(about(thing, Rule::always(route, fault)));
    }

    pub fn spoil_listing(&mut self) {
        self.listing_fails = true;
        self.provider.inject(Rule::always(LIST, Fault::fail(500, "internal")));
    }

    pub fn heal(&mut self) {
        self.listing_fails = false;
        self.provider.heal();
    }

    /// Starts a pass, and returns when the provider holds its call of `route` about `thing`.
    pub fn hold_pass(
        &mut self,
        operation: &str,
        route: Route,
        thing: &Thing,
        side: Side,
    ) -> Story<(VerbInFlight, Gate)> {
        let gate = Gate::default();
        self.provider.inject(about(thing, Rule::once(route, Fault::Hold(side, gate.clone()))));
        let pass = self.start(&self.reconciliation(operation))?;
        self.stage.await_gate(&gate, &pass, route)?;
        Ok((pass, gate))
    }

    /// The same, and kills the pass there.
    pub fn kill_pass(&mut self, operation: &str, route: Route, thing: &Thing, side: Side) -> Story {
        let (pass, gate) = self.hold_pass(operation, route, thing, side)?;
        self.stage.kill_verb(&pass)?;
        self.finish(pass)?;
        gate.cut();
        Ok(())
    }

    pub fn files(&mut self, operation: &str) -> Story<Files> {
        let Shown { files: Files { record, registry }, .. } = self.arrange(&show(operation))?;
        let state = self.state()?;
        // Stories write to these files, so they must be the ones that the manifest hands over.
        let [record, registry] = [record, registry].map(|file| {
            let real = self.stage.project().root.join(&file).canonicalize().ok();
            real.filter(|real| real.starts_with(&state)).ok_or_else(|| {
                Halt::new(
                    Cause::Mismatch,
                    format!(
                        "`show` names {}, which is no file below `resources.state`",
                        file.display()
                    ),
                )
            })
        });
        Ok(Files { record: record?, registry: registry? })
    }

    pub fn state(&self) -> Story<PathBuf> {
        let state = self.stage.place(&self.section.state)?;
        state.canonicalize().map_err(|error| {
            Halt::new(Cause::Mismatch, format!("cannot find `resources.state`: {error}"))
        })
    }
}

pub fn show(operation: &str) -> Request {
    Request::Show(wire::Show { operation: operation.to_owned() })
}

/// The answer that `thing` is registered.
pub fn owned(operation: &str, thing: &Thing) -> Answer {
    Answer::Resource { operation: operation.to_owned(), thing: thing.clone(), owned: true }
}

/// The answer of a `show` that lists just these, all in one condition.
pub fn inventory(things: &[Thing], owned: Option<bool>) -> Answer {
    Answer::Inventory(things.iter().map(|thing| (thing.clone(), owned)).collect())
}

pub fn identities(things: &[Thing]) -> Vec<String> {
    things.iter().map(|thing| thing.identity.clone()).collect()
}

fn about(thing: &Thing, rule: Rule) -> Rule {
    let id = thing.identity.clone();
    rule.only(move |call| call.parameter("id") == id)
}
