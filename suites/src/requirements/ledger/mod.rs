//! The `ledger` profile: what a runner writes about itself must be consistent, and true.

pub mod action;
pub mod audit;
pub mod claim;
pub mod cursor;
pub mod privacy;
pub mod readable;
pub mod reconcile;
pub mod record;
pub mod recovery;
pub mod transcript;

mod prelude {
    use std::rc::Rc;

    use runcert_harness::verdict::{Judge, Profile};
    use runcert_scenarios::steps::Recovering;
    use runcert_scenarios::steps::{Line, PolledFor};

    pub(super) use runcert_harness::verdict::{RecordKind, RecordRule};

    pub(super) use crate::ledger::{Ledger, LedgerTool, Record};
    pub(super) use crate::requirements::prelude::*;

    pub(super) const fn rule(
        id: &'static str,
        sentence: &'static str,
        judge: Judge,
    ) -> Requirement {
        let needs = &[Capability::Ledger, Capability::Start, Capability::Poll];
        Requirement::must(id, sentence, judge).of(Profile::Ledger).needs(needs)
    }

    /// The final ledger of a scenario that started a process.
    pub(super) fn ledger(seen: &Evidence) -> Result<Rc<Ledger>, Unjudged> {
        seen.story_is_whole()?;
        if !seen.has::<StatusDue>() {
            return Err(Unjudged::unsupported("no background process was started in this play"));
        }
        Ledger::last(seen)
    }

    /// The same, but after a crash it is judged whether or not a process came to be started.
    pub(super) fn recovered_ledger(seen: &Evidence) -> Result<Rc<Ledger>, Unjudged> {
        if seen.has::<Recovering>() { Ledger::last(seen) } else { ledger(seen) }
    }

    /// A name that the contract leaves open, which the manifest has to map.
    pub(super) fn mapped<'a, T>(name: &'a Option<T>, key: &str) -> Result<&'a T, Unjudged> {
        name.as_ref()
            .ok_or_else(|| Unjudged::unsupported(format!("the manifest has no `ledger.{key}`")))
    }

    /// That of the one service whose record is judged.
    pub(super) fn challenge(seen: &Evidence) -> Result<String, Unjudged> {
        seen.challenge(seen.one::<StatusDue>()?.step)
    }

    /// The service's lines that this scenario brought about.
    pub(super) fn lines_due(seen: &Evidence) -> Result<Vec<String>, Unjudged> {
        let challenge = challenge(seen)?;
        seen.find(|polled: &PolledFor| polled.wanted == Line::Ready)?;
        Ok(seen.all::<PolledFor>()?.iter().map(|polled| polled.wanted.text(&challenge)).collect())
    }
}
