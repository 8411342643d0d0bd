//! The journal, and the profiles that it refers to.

use runcert_scenarios::retained_run::records::{Entry, Spawned};

use crate::requirements::retained::prelude::*;

pub static JOURNAL: Requirement = must(
    "journal.profile",
    "A spawn's profile can be fetched by `profileRef`, its content address, which is distinct from the \
     canonical `profileDigest`; older entries without one still load.",
    |evidence, check| {
        for call in calls(evidence, |call| matches!(call.due(), ExpectedReply::Listed(_)))? {
            let ExpectedReply::Listed(older) = call.due() else { continue };
            let Some(journal) = call.reply::<ListJournal>(check) else { continue };
            call.same(check, "the older entry", older, spawned(&journal.entries, &older.turn));
            for batch in calls(evidence, Call::is::<Batch>)? {
                for Start { turn, profile, .. } in batch.request::<Batch>()?.spawns {
                    let Some(entry) = spawned(&journal.entries, &turn) else {
                        call.fail(
                            check,
                            VerbRule::Clause("a spawned entry"),
                            format!("a `spawned` entry for {}", json!(turn)),
                            "none",
                        );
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
                            VerbRule::Clause("profileRef"),
                            "a `profileRef` that is not the `profileDigest`",
                            json!(entry),
                        );
                    }
                }
            }
        }
        let fetched = calls(evidence, |call| matches!(call.due(), ExpectedReply::Fetched(_)))?;
        for call in &fetched {
            let ExpectedReply::Fetched(Some(profile)) = call.due() else {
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
        any_call(fetched)
    },
);

pub(super) fn entries(lines: &[Value]) -> impl Iterator<Item = Entry> {
    lines.iter().filter_map(|line| Entry::deserialize(line).ok())
}

fn spawned(lines: &[Value], turn: &Turn) -> Option<Spawned> {
    entries(lines).find_map(|entry| match entry {
        Entry::Spawned(spawned) if spawned.turn == *turn => Some(spawned),
        _ => None,
    })
}
