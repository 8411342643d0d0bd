//! One call of a verb, put together from the facts around it.

use std::fmt::Display;
use std::rc::Rc;

use runcert_harness::evidence::At;
use runcert_harness::evidence::facts::{Exit, Trouble, VerbCall, VerbReply};
use runcert_harness::provider::retained::RunState;
use runcert_harness::provider::{ProviderCall, Route};
use runcert_harness::verdict::Breach;
use runcert_scenarios::retained_run::facts::Case;
use serde::Serialize;

use super::prelude::*;

/// The routes that change what exists at the provider.
pub const EFFECTS: &[Route] = &[CREATE, DISPATCH, DESTROY, CANCEL, ANSWER, ACT];

pub struct Call {
    pub asked: At<VerbCall>,
    /// There is none if the verb hung.
    pub answered: Option<At<VerbReply>>,
    pub case: At<Case>,
    /// What reached the provider while the verb ran.
    provider: Vec<At<ProviderCall>>,
    /// That of the start with the same key and turn id, if there is one.
    pub mode: Option<Mode>,
}

pub fn all_calls(evidence: &Evidence) -> Result<Rc<Vec<Rc<Call>>>, Unjudged> {
    evidence.derived(|| {
        // A provider that did not do as it was told is no witness.
        if let Some(trouble) = evidence.first::<Trouble>()? {
            return Err(Unjudged::because(trouble.fact.message));
        }
        let (asks, replies) = (evidence.all::<VerbCall>()?, evidence.all::<VerbReply>()?);
        let provider = evidence.all::<ProviderCall>()?;
        let starts: Vec<Start> =
            asks.iter().filter_map(|asked| Start::deserialize(&asked.request).ok()).collect();
        let assemble = |case: At<Case>| {
            let asked = asks.iter().find(|asked| asked.command == case.command)?.clone();
            let turn = Turn::deserialize(&asked.request).ok();
            let during =
                provider.iter().filter(|call| (asked.line..case.line).contains(&call.line));
            Some(Rc::new(Call {
                answered: replies.iter().find(|reply| reply.command == case.command).cloned(),
                provider: during.cloned().collect(),
                mode: starts
                    .iter()
                    .find(|start| Some(&start.turn) == turn.as_ref())
                    .map(|start| start.mode),
                asked,
                case,
            }))
        };
        let calls = evidence.all::<Case>()?.into_iter().map(assemble).collect::<Option<Vec<_>>>();
        calls.ok_or_else(|| Unjudged::because("a case was recorded without its call"))
    })
}

/// The calls that `wanted` accepts. Without any, the situation was not brought about.
pub fn calls(
    evidence: &Evidence,
    wanted: impl Fn(&Call) -> bool,
) -> Result<Vec<Rc<Call>>, Unjudged> {
    let found: Vec<_> = all_calls(evidence)?.iter().filter(|call| wanted(call)).cloned().collect();
    if found.is_empty() {
        Err(Unjudged::NotReached("no fitting verb was called".into()))
    } else {
        Ok(found)
    }
}

/// Passes on the first of the calls that were judged.
pub fn any_call(judged: impl IntoIterator<Item: Witness>) -> Judged {
    witnessed(judged, "no fitting verb was called")
}

impl Witness for Call {
    fn witness(&self) -> Witnessed {
        self.case.witness()
    }
}

impl Call {
    pub fn due(&self) -> &ExpectedReply {
        &self.case.due
    }

    pub fn is<R: Request>(&self) -> bool {
        self.asked.verb == R::NAME
    }

    pub fn request<R: Request>(&self) -> Result<R, Unjudged> {
        R::deserialize(&self.asked.request)
            .map_err(|error| Unjudged::because(format!("{}: {error}", self.asked.place())))
    }

    /// What the verb printed, if it was JSON.
    pub fn printed(&self) -> &Value {
        self.answered.as_ref().and_then(|reply| reply.json.as_ref()).unwrap_or(&Value::Null)
    }

    pub fn succeeded(&self) -> bool {
        self.answered.as_ref().is_some_and(|reply| reply.exit == Exit::SUCCESS)
    }

    pub fn is_refusal(&self) -> bool {
        !self.succeeded() && self.printed()["error"]["code"].is_string()
    }

    /// The reply, which has to be a success that fits the contract.
    pub fn reply<R: Request>(&self, check: &mut Checks) -> Option<R::Reply> {
        match R::Reply::deserialize(self.printed()) {
            Ok(reply) if self.succeeded() => return Some(reply),
            Err(error) if self.succeeded() => {
                self.fail(
                    check,
                    VerbRule::FitsSchema,
                    "a reply that fits the schema",
                    format!("{error}; {}", self.outcome()),
                );
            }
            _ => self.fail(check, VerbRule::Answers, "a reply", self.outcome()),
        }
        None
    }

    /// The verb refused for this reason, and changed nothing at the provider.
    pub fn refuses(&self, check: &mut Checks, code: Code) {
        self.fails_with(check, code);
        self.never_calls(check, EFFECTS);
    }

    pub fn fails_with(&self, check: &mut Checks, code: Code) {
        if !(self.is_refusal() && self.printed()["error"]["code"] == json!(code)) {
            self.fail(
                check,
                VerbRule::Refuses,
                format!("the refusal {}", json!(code)),
                self.outcome(),
            );
        }
    }

    pub fn to<'a>(&'a self, routes: &'a [Route]) -> impl Iterator<Item = &'a At<ProviderCall>> {
        self.provider.iter().filter(|call| routes.iter().any(|route| call.is(*route)))
    }

    pub fn never_calls(&self, check: &mut Checks, routes: &[Route]) {
        self.to(routes).for_each(|call| self.must_not_have_made(check, call));
    }

    pub fn must_not_have_made(&self, check: &mut Checks, call: &At<ProviderCall>) {
        let expected = format!("{}: no such call to the provider", self.asked.label);
        check.fail(
            self.broke(VerbRule::SparesProvider),
            expected,
            format!("{} {}", call.method, call.path),
            call.place(),
        );
    }

    /// The run as it stood at the provider once the verb had ended.
    pub fn run(&self, run: &ControlRef) -> Result<&RunState, Unjudged> {
        let found = self.case.after.run(&run.environment_id, &run.ids.execution_id);
        found.ok_or_else(|| {
            Unjudged::because(format!("{}: the provider has no such run", self.case.place()))
        })
    }

    /// The processes that the provider started while the verb ran.
    pub fn new_runs(&self) -> &[RunState] {
        self.case.after.runs.get(self.case.before.runs.len()..).unwrap_or_default()
    }

    /// Values are compared and shown as the contract spells them.
    pub fn same(
        &self,
        check: &mut Checks,
        what: &'static str,
        expected: impl Serialize,
        observed: impl Serialize,
    ) {
        self.same_in(check, what, what, expected, observed);
    }

    /// The same, where `what` is worded for this call and `clause` is not.
    pub fn same_in(
        &self,
        check: &mut Checks,
        clause: &'static str,
        what: &str,
        expected: impl Serialize,
        observed: impl Serialize,
    ) {
        let (expected, observed) = (json!(expected), json!(observed));
        if expected != observed {
            self.fail(check, VerbRule::Clause(clause), format!("{what}: {expected}"), observed);
        }
    }

    pub fn broke(&self, rule: VerbRule) -> Breach {
        Breach::Verb { verb: self.asked.verb.clone(), rule }
    }

    pub fn fail(
        &self,
        check: &mut Checks,
        rule: VerbRule,
        expected: impl Display,
        observed: impl Display,
    ) {
        check.fail(
            self.broke(rule),
            format!("{}: {expected}", self.asked.label),
            observed,
            self.place(),
        );
    }

    fn place(&self) -> String {
        self.answered.as_ref().map_or_else(|| self.asked.place(), At::place)
    }

    fn outcome(&self) -> String {
        let Some(reply) = &self.answered else { return format!("`{}` hung", self.asked.verb) };
        let text: String = format!("{}{}", reply.stdout, reply.stderr).chars().take(300).collect();
        format!("`{}` {} and printed: {}", self.asked.verb, reply.exit, text.trim())
    }
}
