use runcert_harness::provider::resources::ARCHIVE;

use super::prelude::*;

const ENDED: u64 = 250;

pub static SCENARIO: Scenario = super::scenario(
    "sweep",
    "Sweep 250 ended operations among running, finished, failing and damaged ones, twice.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let single = |estate: &mut Estate, operation: &str| {
        let agent = [estate.remote(Kind::Agent, &format!("agent-of-{operation}"))];
        estate.ended(operation, &agent).map(|()| agent)
    };
    // The damaged ones come early, by name and by age.
    let damaged =
        [single(&mut estate, "op-000-registry")?, single(&mut estate, "op-100-record")?].concat();
    fs::write(estate.files("op-000-registry")?.registry, "{\"resou")?;
    fs::write(estate.files("op-100-record")?.record, "{\"sta")?;
    let failing = single(&mut estate, "op-050-failing")?;
    estate.spoil(ARCHIVE, &failing[0], Fault::fail(500, "internal"));
    let done = single(&mut estate, "op-done")?;
    estate.reconcile("op-done", &[(Topic::Reclaimed, Fate::Released, &done)])?;
    let busy = ["op-busy-1", "op-busy-2"].map(|operation| estate.remote(Kind::Agent, operation));
    for agent in &busy {
        estate.begin(&agent.identity, from_ref(agent))?;
    }
    let mut many = Vec::new();
    for number in 1..=ENDED {
        let agent = [estate.remote(Kind::Agent, &format!("agent-{number}"))];
        let record = Record {
            status: Some(Status::Succeeded),
            agents: identities(&agent),
            ..Record::default()
        };
        estate.record(&format!("op-{number:03}"), record)?;
        many.extend(agent);
    }

    let kept = [(Topic::Sweep, Fate::Stranger, &damaged[..]), (Topic::Live, Fate::Live, &busy)];
    let owed = [(Topic::Sweep, Fate::Released, &many[..]), (Topic::Sweep, Fate::Fails, &failing)];
    let first = estate.sweep(&[kept, owed].concat())?.command;
    estate.due(
        Topic::Sweep,
        "the first sweep",
        first,
        Answer::Counts { reconciled: ENDED, current: 1, live: 2, failed: 3 },
    );

    estate.heal();
    let late = [estate.remote(Kind::Agent, "registered-after-the-pass")];
    estate.register("op-done", &late, false)?;
    let owed =
        [(Topic::Sweep, Fate::Released, &late[..]), (Topic::Sweep, Fate::Released, &failing)];
    let second = estate.sweep(&[kept, owed].concat())?.command;
    estate.due(
        Topic::Sweep,
        "the second sweep",
        second,
        Answer::Counts { reconciled: 2, current: ENDED, live: 2, failed: 2 },
    );
    Ok(())
}
