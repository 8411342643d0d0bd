//! A listing, from its first page to its last.

use std::collections::BTreeMap;

use runcert_harness::evidence::Evidence;
use runcert_harness::verdict::{Breach, Checks, Held, VerbRule};
use runcert_scenarios::workspace_lifecycle::contract::Verb;
use runcert_scenarios::workspace_lifecycle::facts::Pages;

pub fn are_whole(evidence: &Evidence, check: &mut Checks) -> Held {
    for pages in evidence.all::<Pages>()? {
        let mut fail = |expected: &'static str, observed: String| {
            let cause =
                Breach::Verb { verb: Verb::List.to_string(), rule: VerbRule::Clause(expected) };
            check.fail(
                cause,
                format!("in pages of {}, {expected}", pages.size),
                observed,
                pages.place(),
            );
        };
        let mut times: BTreeMap<String, usize> =
            pages.due.iter().map(|id| (id.clone(), 0)).collect();
        for (number, call) in (1..).zip(&pages.calls) {
            let Some(page) = call.reply().ok().and_then(|reply| reply.workspaces) else {
                fail("`list` gives a page", call.outcome());
                continue;
            };
            // The last may be short, and a runner may learn only from an empty one that it was.
            let is_followed =
                pages.calls.get(number).and_then(|next| next.reply().ok()?.workspaces);
            let is_last = is_followed.is_none_or(|next| next.is_empty());
            if page.len() > pages.size || page.len() < pages.size && !is_last {
                fail("each but the last is full", format!("page {number} holds {}", page.len()));
            }
            page.into_iter().for_each(|record| *times.entry(record.id).or_default() += 1);
        }
        if pages.calls.last().is_some_and(|last| last.reply().is_ok_and(|page| page.next.is_some()))
        {
            fail("the listing ends", format!("page {} has a `next`", pages.calls.len()));
        }
        let is_known = |id: &String| pages.due.contains(id) || pages.optional.contains(id);
        let wrong: Vec<_> =
            times.iter().filter(|(id, times)| **times != usize::from(is_known(id))).collect();
        if let Some((id, times)) = wrong.first() {
            let observed =
                format!("{id} is listed {times} times, and {} more are off", wrong.len() - 1);
            fail("each workspace is listed once", observed);
        }
    }
    Ok(())
}
