//! What becomes of a slot whose teardown is not acknowledged.

use std::collections::BTreeSet;

use runcert_harness::provider::ProviderAnswer;
use runcert_scenarios::retained_run::records::Entry;

use super::journal::entries;
use crate::requirements::retained::prelude::*;

pub static TEARDOWN: Requirement = must(
    "teardown.unconfirmed",
    "An unacknowledged teardown keeps its slot, is journaled as `teardown-unconfirmed` and named in the \
     result, and fails nothing; a healthy batch has no such list.",
    |evidence, check| {
        let batches = calls(evidence, |call| matches!(call.due(), ExpectedReply::Teardown { .. }))?;
        for call in &batches {
            let ExpectedReply::Teardown { unconfirmed, not_started } = call.due() else { continue };
            let batch: Batch = call.request()?;
            let most = most_at_once(evidence, call)?;
            if most > batch.slots {
                call.fail(
                    check,
                    VerbRule::Clause("environments at once"),
                    format!("environments at once: at most {}", batch.slots),
                    most,
                );
            }
            let created = &call.case.after.environments[call.case.before.environments.len()..];
            let left = created.iter().filter(|environment| !environment.destroyed);
            let left = sorted(left.map(|left| [&left.created_from.idempotency_key, &left.id]));
            call.same(
                check,
                "keys whose environment is left",
                sorted(unconfirmed),
                sorted(left.iter().map(|[key, _]| key)),
            );

            let named = |list: &[Unconfirmed]| {
                json!(sorted(
                    list.iter().map(|named| [&named.turn.idempotency_key, &named.environment_id])
                ))
            };
            let journaled = entries(&call.case.journal).filter_map(|entry| match entry {
                Entry::TeardownUnconfirmed(named) => Some(named),
                Entry::Spawned(_) => None,
            });
            let journaled: Vec<_> = journaled
                .filter(|named| batch.spawns.iter().any(|spawn| spawn.turn == named.turn))
                .collect();
            call.same(check, "journaled as `teardown-unconfirmed`", &left, named(&journaled));

            let Some(reply) = call.reply::<Batch>(check) else { continue };
            let listed = reply.teardown_unconfirmed.as_deref().map(named);
            call.same(
                check,
                "teardownUnconfirmed",
                Some(&left).filter(|left| !left.is_empty()),
                listed,
            );
            let due = batch.spawns.iter().map(|Start { turn, .. }| {
                let is_left_out = not_started.contains(&turn.idempotency_key);
                (turn, if is_left_out { SpawnStatus::NotStarted } else { SpawnStatus::Completed })
            });
            let statuses = reply.spawns.iter().map(|spawn| (&spawn.turn, spawn.status));
            call.same(check, "the spawns", Vec::from_iter(due), Vec::from_iter(statuses));
            call.same(
                check,
                "processes dispatched",
                batch.spawns.len() - not_started.len(),
                call.new_runs().len(),
            );
        }
        any_call(batches)
    },
);

/// The most environments of one batch that existed at the same time.
fn most_at_once(evidence: &Evidence, call: &Call) -> Result<usize, Unjudged> {
    let (mut existing, mut most) = (BTreeSet::new(), 0);
    for answer in
        evidence.matching::<ProviderAnswer>(|answer| answer.acted && answer.status == 200)?
    {
        let Some(made) = call.to(&[CREATE, DESTROY]).find(|made| made.number == answer.call) else {
            continue;
        };
        let id = answer.body["environmentId"].to_string();
        if made.is(CREATE) {
            existing.insert(id)
        } else {
            existing.remove(&id)
        };
        most = most.max(existing.len());
    }
    Ok(most)
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}
