//! Batches: their slots, their costs and their journal.

use std::collections::BTreeSet;

use runcert_harness::provider::ProviderAnswer;
use runcert_scenarios::retained_run::records::{Entry, Spawned};

use super::prelude::*;

pub static TEARDOWN: Requirement = must(
    "teardown.unconfirmed",
    "An unacknowledged teardown keeps its slot, is journaled as `teardown-unconfirmed` and named in the \
     result, and fails nothing; a healthy batch has no such list.",
    |evidence, check| {
        for call in calls(evidence, |call| matches!(call.due(), Due::Teardown { .. }))? {
            let Due::Teardown { unconfirmed, not_started } = call.due() else { continue };
            let batch: Batch = call.request()?;
            let most = most_at_once(evidence, &call)?;
            if most > batch.slots {
                call.fail(check, format!("environments at once: at most {}", batch.slots), most);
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
        Ok(())
    },
);

pub static COST: Requirement = must(
    "cost.provenance",
    "`usdKnown` is true only with a `provider-receipt` or `billing-receipt`, and otherwise the provenance \
     is `catalog-estimate` or `uncaptured`; an unknown amount is a floor, never a known zero, and only it \
     may carry `usdEstimated`; progress never meters.",
    |evidence, check| {
        for call in calls(evidence, |call| matches!(call.due(), Due::Costs(_)))? {
            let Due::Costs(costs) = call.due() else { continue };
            let Some(reply) = call.reply::<Batch>(check) else { continue };
            call.same(check, "spawns", costs.len(), reply.spawns.len());
            for (number, (due, spawn)) in (1..).zip(costs.iter().zip(reply.spawns)) {
                let stated = spawn.cost.map(|cost| Cost { amount: rounded(&cost.amount), ..cost });
                call.same(check, &format!("the cost of spawn {number}"), due, stated);
            }
            let amounts = || costs.iter().map(|cost| &cost.amount);
            let total = Amount {
                usd: amounts().map(|amount| amount.usd).sum(),
                usd_known: amounts().all(|amount| amount.usd_known),
                usd_estimated: amounts()
                    .filter_map(|amount| amount.usd_estimated)
                    .reduce(|sum, usd| sum + usd),
            };
            call.same(check, "the total", rounded(&total), rounded(&reply.cost));
        }
        Ok(())
    },
);

pub static JOURNAL: Requirement = must(
    "journal.profile",
    "A spawn's profile can be fetched by `profileRef`, its content address, which is distinct from the \
     canonical `profileDigest`; older entries without one still load.",
    |evidence, check| {
        for call in calls(evidence, |call| matches!(call.due(), Due::Listed(_)))? {
            let Due::Listed(older) = call.due() else { continue };
            let Some(journal) = call.reply::<ListJournal>(check) else { continue };
            call.same(check, "the older entry", older, spawned(&journal.entries, &older.turn));
            for batch in calls(evidence, Call::is::<Batch>)? {
                for Start { turn, profile, .. } in batch.request::<Batch>()?.spawns {
                    let Some(entry) = spawned(&journal.entries, &turn) else {
                        call.fail(check, format!("a `spawned` entry for {}", json!(turn)), "none");
                        continue;
                    };
                    call.same(
                        check,
                        "profileDigest",
                        canonical_digest(profile),
                        &entry.profile_digest,
                    );
                    if entry
                        .profile_ref
                        .as_ref()
                        .is_none_or(|reference| *reference == entry.profile_digest)
                    {
                        call.fail(
                            check,
                            "a `profileRef` that is not the `profileDigest`",
                            json!(entry),
                        );
                    }
                }
            }
        }
        for call in calls(evidence, |call| matches!(call.due(), Due::Fetched(_)))? {
            let Due::Fetched(Some(profile)) = call.due() else {
                call.fails_with(check, Code::UnknownProfile);
                continue;
            };
            let Some(StoredProfile { content }) = call.reply::<FetchProfile>(check) else {
                continue;
            };
            call.same(
                check,
                "the content's digest",
                call.request::<FetchProfile>()?.profile_ref,
                digest(&content),
            );
            call.same(
                check,
                "the profile",
                profile,
                &content.parse::<Value>().unwrap_or_default()["profile"],
            );
        }
        Ok(())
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

fn entries(lines: &[Value]) -> impl Iterator<Item = Entry> {
    lines.iter().filter_map(|line| Entry::deserialize(line).ok())
}

fn spawned(lines: &[Value], turn: &Turn) -> Option<Spawned> {
    entries(lines).find_map(|entry| match entry {
        Entry::Spawned(spawned) if spawned.turn == *turn => Some(spawned),
        _ => None,
    })
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// To a millionth of a dollar, so that the order of a sum makes no difference.
fn rounded(amount: &Amount) -> Amount {
    let round = |usd: f64| (usd * 1e6).round() / 1e6;
    Amount { usd: round(amount.usd), usd_estimated: amount.usd_estimated.map(round), ..*amount }
}
