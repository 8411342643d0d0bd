//! Whether each verb gave the answer that was due.

use std::collections::BTreeSet;
use std::time::Duration;

use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::{CommandExit, Exit};
use runcert_harness::manifest::ResourceKind;
use runcert_harness::stage::GRACE;
use runcert_harness::verdict::{
    Breach, Checks, Held, ResourceRule, Unjudged, VerbRule, Witness, Witnessed,
};
use runcert_scenarios::resource_reconciliation::facts::{
    Answer, ExpectedAnswer, LOCK_PATIENCE, Thing, Topic,
};
use runcert_scenarios::resource_reconciliation::wire::{
    Error, Receipt, Resource, Shown, State, Swept,
};
use serde_json::Value;

use super::copies;
use super::name::Name;
use super::replies::Exchange;

/// A runner that polls for its lock may make its last try a little early.
const EARLY: Duration = Duration::from_secs(1);

struct Trial<'a> {
    evidence: &'a Evidence,
    exchange: Exchange,
    case: &'a str,
    place: String,
    check: &'a mut Checks,
}

/// Returns the replies that were judged.
pub fn judge(
    topic: Topic,
    evidence: &Evidence,
    check: &mut Checks,
) -> Result<Vec<Witnessed>, Unjudged> {
    let dues = evidence.matching::<ExpectedAnswer>(|due| due.topic == topic)?;
    let mut replies = Vec::new();
    for due in &dues {
        let exchange = Exchange::of(evidence, due.command)?;
        replies.push(exchange.reply.witness());
        Trial { evidence, place: exchange.reply.place(), exchange, case: &due.case, check }
            .judge(&due.answer)?;
    }
    Ok(replies)
}

impl Trial<'_> {
    fn judge(&mut self, due: &Answer) -> Held {
        match due {
            Answer::Resource { operation, thing, owned } => self.resource(operation, thing, *owned),
            Answer::Refusal(code) => drop(self.refusal(code)),
            Answer::Exhausted { count, ceiling } => {
                if let Some(said) = self.refusal("RESOURCE_CEILING_EXHAUSTED") {
                    let due = (Some(*count), Some(*ceiling), Some("WAIT_OR_RAISE"));
                    self.equal(
                        "count, ceiling and disposition",
                        due,
                        (said.count, said.ceiling, said.disposition.as_deref()),
                    );
                }
            }
            Answer::Patient => self.patient()?,
            Answer::Inventory(things) => self.inventory(things),
            Answer::SameResourcesAs(earlier) => {
                let (earlier, now) =
                    (resources(&Exchange::of(self.evidence, *earlier)?), resources(&self.exchange));
                self.equal(
                    "the resources that came, went or changed",
                    vec![],
                    earlier.symmetric_difference(&now).collect(),
                );
            }
            Answer::StoredReceipt(pass) => self.stored_receipt(*pass)?,
            &Answer::Counts { reconciled, current, live, failed } => {
                let due = Swept {
                    scanned: reconciled + current + live + failed,
                    reconciled,
                    current,
                    live,
                    failed,
                };
                if let Some(said) = self.answer() {
                    self.equal("the counts", due, said);
                }
            }
            Answer::Forensics(changed) => self.forensics(changed.as_deref()),
            Answer::Saved { workspace, source, copies } => {
                if let Some(receipt) = self.answer::<Receipt>() {
                    let name = Name::of(self.evidence, workspace);
                    let said = receipt
                        .dispositions
                        .into_iter()
                        .find(|said| name.is(&said.kind, &said.identity));
                    let saved = said.and_then(|said| said.saved);
                    copies::judge(self.case, saved, source, copies, &self.exchange, self.check);
                }
            }
            Answer::Unchanged { before, after } => self.equal("the file afterwards", before, after),
        }
        Ok(())
    }

    fn resource(&mut self, operation: &str, thing: &Thing, owned: bool) {
        let Some(said) = self.answer::<Resource>() else { return };
        let name = Name::of(self.evidence, thing);
        self.equal("the id", name.id(operation), said.id);
        self.equal("kind and identity", name, Name { kind: &said.kind, identity: &said.identity });
        self.equal("the state", if owned { State::Owned } else { State::Released }, said.state);
    }

    fn refusal(&mut self, code: &str) -> Option<Error> {
        let observed = match self.exchange.refusal() {
            Ok(error) if error.code == code => return Some(error),
            Ok(error) => error.code,
            Err(instead) => instead,
        };
        self.check.fail(
            self.exchange.broke(VerbRule::Refuses),
            format!("{} is refused with {code}", self.case),
            observed,
            &self.place,
        );
        None
    }

    fn patient(&mut self) -> Held {
        let call = &self.exchange.call;
        let exit = self.evidence.find::<CommandExit>(|exit| exit.command == call.command)?;
        let waited = Duration::from_micros(exit.at_us.saturating_sub(call.at_us));
        let (case, observed) = (self.case, format!("it {} after {waited:.1?}", exit.exit));
        let latest = LOCK_PATIENCE + GRACE.mul_f64(self.evidence.conditions().timeout_scale);
        self.check.that(
            self.exchange.broke_clause("the longest wait"),
            waited < latest,
            format!("{case} waits for {LOCK_PATIENCE:?} at most"),
            &observed,
            &self.place,
        );
        if exit.exit != Exit::SUCCESS && self.refusal("OPERATION_RESOURCE_REGISTRY_BUSY").is_some()
        {
            let expected = format!("{case} waits for {LOCK_PATIENCE:?} before it gives up");
            self.check.that(
                self.exchange.broke_clause("the shortest wait"),
                waited > LOCK_PATIENCE - EARLY,
                expected,
                observed,
                &self.place,
            );
        }
        Ok(())
    }

    fn inventory(&mut self, things: &[(Thing, Option<bool>)]) {
        let Some(Shown { mut resources, .. }) = self.answer() else { return };
        for (thing, owned) in things {
            let name = Name::of(self.evidence, thing);
            let listed = resources.extract_if(.., |listed| name.is(&listed.kind, &listed.identity));
            let states: Vec<_> = listed.map(|listed| listed.state).collect();
            let what = format!("{}: the entries for {thing}", self.case);
            self.check.equal(
                Breach::Resource { kind: thing.kind, rule: ResourceRule::Listed },
                what,
                1,
                states.len(),
                &self.place,
            );
            let allowed: &[State] = match (owned, thing.kind) {
                (None, _) => continue,
                (Some(true), _) => &[State::Owned],
                (_, ResourceKind::Workspace) => &[State::Archived],
                (_, ResourceKind::Agent | ResourceKind::ProviderSession) => {
                    &[State::Archived, State::Released]
                }
                (_, ResourceKind::ProcessGroup) => &[State::Terminated],
                (_, ResourceKind::StagingFolder) => &[State::Removed],
            };
            let expected = format!("{}: the state of {thing} is one of {allowed:?}", self.case);
            self.check.that(
                Breach::Resource { kind: thing.kind, rule: ResourceRule::OutcomeAsDue },
                states.iter().all(|state| allowed.contains(state)),
                expected,
                format!("{states:?}"),
                &self.place,
            );
        }
        self.equal(
            "further resources",
            vec![],
            resources.iter().map(|extra| &extra.identity).collect(),
        );
    }

    fn stored_receipt(&mut self, pass: Option<u32>) -> Held {
        let Some(Shown { receipt: stored, .. }) = self.answer() else { return Ok(()) };
        let printed = pass.map(|pass| {
            Exchange::of(self.evidence, pass)?.answer::<Receipt>().map_err(Unjudged::because)
        });
        let expected =
            if pass.is_some() { "the receipt that the pass printed" } else { "no receipt" };
        let observed = if stored.is_some() { "it has another" } else { "it has none" };
        self.check.that(
            self.exchange.broke_clause("the stored receipt"),
            stored == printed.transpose()?,
            format!("{} has {expected}", self.case),
            observed,
            &self.place,
        );
        Ok(())
    }

    fn forensics(&mut self, changed: Option<&[String]>) {
        let Some(Receipt { forensics, .. }) = self.answer() else { return };
        let mut said = forensics.unwrap_or_default();
        said.changed_files.iter_mut().for_each(|files| files.sort());
        match changed {
            Some(_) => self.equal("the changed files", changed, said.changed_files.as_deref()),
            None => {
                let is_reported = said.error.as_ref().is_some_and(|error| !error.is_empty());
                self.check.that(
                    self.exchange.broke_clause("forensics.error"),
                    is_reported,
                    format!("{} reports `forensics.error`", self.case),
                    format!("{said:?}"),
                    &self.place,
                );
            }
        }
    }

    fn answer<T: serde::de::DeserializeOwned>(&mut self) -> Option<T> {
        self.exchange.expect(self.case, self.check)
    }

    fn equal<T: PartialEq + std::fmt::Debug>(
        &mut self,
        what: &'static str,
        expected: T,
        observed: T,
    ) {
        self.check.equal(
            self.exchange.broke_clause(what),
            format!("{}: {what}", self.case),
            expected,
            observed,
            &self.place,
        );
    }
}

/// The entries of a `show` with all their members, in no order.
fn resources(shown: &Exchange) -> BTreeSet<String> {
    let listed = shown.reply.json.as_ref().and_then(|json| json["resources"].as_array());
    let mut seen = BTreeSet::new();
    for entry in listed.into_iter().flatten().map(Value::to_string) {
        if !seen.insert(entry.clone()) {
            seen.insert(format!("{entry} again"));
        }
    }
    seen
}
