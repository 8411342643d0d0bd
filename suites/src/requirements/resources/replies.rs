//! What the verbs answered, read as the contract's types.

use runcert_harness::evidence::facts::{Exit, VerbCall, VerbReply};
use runcert_harness::evidence::{At, Evidence, Excerpt, sha256_hex};
use runcert_harness::verdict::{Checks, Unjudged};
use runcert_scenarios::resource_reconciliation::facts::Thing;
use runcert_scenarios::resource_reconciliation::wire::{Error, Refusal};
use serde::de::DeserializeOwned;

/// One verb, from its request to its answer.
pub struct Exchange {
    pub call: At<VerbCall>,
    pub reply: At<VerbReply>,
}

impl Exchange {
    pub fn of(evidence: &Evidence, command: u32) -> Result<Self, Unjudged> {
        let all =
            evidence.derived(|| Ok((evidence.all::<VerbCall>()?, evidence.all::<VerbReply>()?)))?;
        let call = all.0.iter().find(|call| call.command == command);
        let reply = all.1.iter().find(|reply| reply.command == command);
        let (call, reply) = call
            .zip(reply)
            .ok_or_else(|| Unjudged::because(format!("command {command} was not recorded")))?;
        Ok(Self { call: call.clone(), reply: reply.clone() })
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
                check.fail(format!("an answer to {case}"), instead, self.reply.place())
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

/// How the contract and this runner name a thing.
#[derive(Debug, PartialEq)]
pub struct Name<'a> {
    pub kind: &'a str,
    pub identity: &'a str,
}

impl<'a> Name<'a> {
    pub fn of(evidence: &'a Evidence, thing: &'a Thing) -> Self {
        let kinds = evidence.manifest().resources.as_ref().map(|section| &section.kinds);
        Self {
            kind: kinds.map_or("", |kinds| kinds.spelling(thing.kind)),
            identity: &thing.identity,
        }
    }

    pub fn is(&self, kind: &str, identity: &str) -> bool {
        *self == Name { kind, identity }
    }

    pub fn id(&self, operation: &str) -> String {
        let Self { kind, identity } = self;
        format!("resource:{:.24}", sha256_hex(format!("{operation}\0{kind}\0{identity}")))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_what_sha256sum_gives_for_its_three_parts() {
        // printf 'op-1\0agent\0a' | sha256sum
        assert_eq!(
            super::Name { kind: "agent", identity: "a" }.id("op-1"),
            "resource:ca344f7d41854187aaab1183"
        );
    }
}
