//! What the verbs answered, read as the contract's types.

use runcert_harness::evidence::facts::{Exit, VerbCall, VerbReply};
use runcert_harness::evidence::{At, Evidence, Excerpt};
use runcert_harness::verdict::{Breach, Checks, Unjudged, VerbRule};
use runcert_scenarios::resource_reconciliation::wire::{Error, Refusal};
use serde::de::DeserializeOwned;

/// One verb, from its request to its answer.
pub struct Exchange {
    pub call: At<VerbCall>,
    pub reply: At<VerbReply>,
}

impl Exchange {
    pub fn of(evidence: &Evidence, command: u32) -> Result<Self, Unjudged> {
        let all = evidence.derived(|| {
            Ok::<_, Unjudged>((evidence.all::<VerbCall>()?, evidence.all::<VerbReply>()?))
        })?;
        let call = all.0.iter().find(|call| call.command == command);
        let reply = all.1.iter().find(|reply| reply.command == command);
        let (call, reply) = call
            .zip(reply)
            .ok_or_else(|| Unjudged::because(format!("command {command} was not recorded")))?;
        Ok(Self { call: call.clone(), reply: reply.clone() })
    }

    pub fn broke(&self, rule: VerbRule) -> Breach {
        Breach::Verb { verb: self.call.verb.clone(), rule }
    }

    pub fn broke_clause(&self, name: &'static str) -> Breach {
        self.broke(VerbRule::Clause(name))
    }

    /// The answer of a verb that succeeded, or what it did instead.
    pub fn answer<T: DeserializeOwned>(&self) -> Result<T, String> {
        self.parse(true)
    }

    pub fn refusal(&self) -> Result<Error, String> {
        self.parse(false).map(|refusal: Refusal| refusal.error)
    }

    /// The answer; a verb that gave none has violated what `case` expects.
    pub fn expect<T: DeserializeOwned>(&self, case: &str, check: &mut Checks) -> Option<T> {
        self.answer()
            .map_err(|instead| {
                check.fail(
                    self.broke(VerbRule::Answers),
                    format!("an answer to {case}"),
                    instead,
                    self.reply.place(),
                )
            })
            .ok()
    }

    fn parse<T: DeserializeOwned>(&self, succeeds: bool) -> Result<T, String> {
        let VerbReply { exit, json, stdout, stderr, .. } = &self.reply.fact;
        match json {
            Some(json) if (*exit == Exit::SUCCESS) == succeeds && matches!(exit, Exit::Code(_)) => {
                T::deserialize(json)
                    .map_err(|error| format!("its answer does not fit the schema: {error}"))
            }
            _ => {
                Err(format!("it {exit}: {}", Excerpt::of(format!("{stdout}{stderr}")).last_lines()))
            }
        }
    }
}
