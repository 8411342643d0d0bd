//! What the runner sends to the model.

use std::collections::BTreeSet;

use runcert_harness::wire::{Flaw, Rule};

use super::prelude::*;

pub static VALID_HISTORY: Requirement = Requirement::must(
    "model.valid-history",
    "No request holds a history that the maker's API would refuse.",
    |seen, check| {
        let (requests, mut flaws) = (seen.all::<ModelRequest>()?, Flaws::default());
        for request in &requests {
            for flaw in request.flaws.iter().flatten() {
                flaws.fail(check, flaw, &request.file);
            }
        }
        let turns = || requests.iter().filter(|request| request.kind == RequestKind::Main);
        if turns().any(|turn| turn.flaws.is_none()) {
            return Err(Unjudged::unsupported("the release that played this examined no history"));
        }
        for request in &requests {
            if let RequestKind::Unreadable(why) = &request.kind {
                control(false, format!("request {} was unreadable: {why}", request.number))?;
            }
        }
        witnessed(turns().next_back(), "the runner never asked the model for a turn")
    },
)
.since(2);

/// Reports each broken rule once: a flaw stays in the history, and so comes with every later request.
#[derive(Default)]
pub(super) struct Flaws(BTreeSet<Rule>);

impl Flaws {
    pub(super) fn fail(&mut self, check: &mut Checks, flaw: &Flaw, place: &str) {
        let cause = match flaw.rule {
            Rule::CallHasResult => Breach::CallUnanswered,
            Rule::OneResult => Breach::CallAnsweredTwice,
            rule => Breach::InvalidRequest(rule),
        };
        check.that(cause, !self.0.insert(flaw.rule), flaw.rule.demand(), &flaw.found, place);
    }
}
