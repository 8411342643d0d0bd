use runcert_harness::project::write_file;

use super::prelude::*;
use super::records::{Entry, Spawned};

pub static SCENARIO: Scenario = scenario(
    "journal",
    "Runs are spawned on top of a journal from before `profileRef`, and their profiles are fetched.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let profile_digest = format!("sha256:{}", "0".repeat(64));
    let older =
        Spawned { turn: rig.material(Mode::Headless).turn, profile_digest, profile_ref: None };
    let mut line = json!(Entry::Spawned(older.clone()));
    line["format"] = json!(1);
    write_file(&rig.journal, &format!("{line}\n"), 0o600)?;

    let batch = rig.batch(1, vec![rig.planned(Plan::default()), rig.planned(Plan::default())]);
    rig.ask(
        "a batch of two profiles",
        &batch,
        ExpectedReply::Teardown { unconfirmed: vec![], not_started: vec![] },
    )?;
    let journal = rig.ask("the journal", &ListJournal {}, ExpectedReply::Listed(older))?;

    for entry in journal.into_iter().flat_map(|journal| journal.entries) {
        if let Ok(Entry::Spawned(Spawned { turn, profile_digest, profile_ref: Some(profile_ref) })) =
            serde_json::from_value(entry)
            && let Some(spawn) = batch.spawns.iter().find(|spawn| spawn.turn == turn)
        {
            let profile = Some(json!(spawn.profile));
            rig.ask(
                "a profile by its `profileRef`",
                &FetchProfile { profile_ref },
                ExpectedReply::Fetched(profile),
            )?;
            let by_digest = FetchProfile { profile_ref: profile_digest };
            rig.ask("a profile by its `profileDigest`", &by_digest, ExpectedReply::Fetched(None))?;
        }
    }
    Ok(())
}
