use runcert_harness::provider::resources::ARCHIVE;

use super::prelude::*;

const ENDED: u64 = 250;

pub static SCENARIO: Scenario = super::scenario(
    "sweep",
    "Sweep 250 ended operations among running, finished, failing and damaged ones, twice.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let single = |rig: &mut Rig, operation: &str| {
        let agent = [rig.remote(Kind::Agent, &format!("agent-of-{operation}"))];
        rig.ended(operation, &agent).map(|()| agent)
    };
    // The damaged ones come early, by name and by age.
    let damaged =
        [single(&mut rig, "op-000-registry")?, single(&mut rig, "op-100-record")?].concat();
    fs::write(rig.files("op-000-registry")?.registry, "{\"resou")?;
    fs::write(rig.files("op-100-record")?.record, "{\"sta")?;
    let failing = single(&mut rig, "op-050-failing")?;
    rig.spoil(ARCHIVE, &failing[0], Fault::fail(500, "internal"));
    let done = single(&mut rig, "op-done")?;
    rig.reconcile("op-done", &[(Topic::Reclaimed, Fate::Released, &done)])?;
    let busy = ["op-busy-1", "op-busy-2"].map(|operation| rig.remote(Kind::Agent, operation));
    for agent in &busy {
        rig.begin(&agent.identity, from_ref(agent))?;
    }
    let mut many = Vec::new();
    for number in 1..=ENDED {
        let agent = [rig.remote(Kind::Agent, &format!("agent-{number}"))];
        let record = Record {
            status: Some(Status::Succeeded),
            agents: identities(&agent),
            ..Record::default()
        };
        rig.record(&format!("op-{number:03}"), record)?;
        many.extend(agent);
    }

    let kept = [(Topic::Sweep, Fate::Stranger, &damaged[..]), (Topic::Live, Fate::Live, &busy)];
    let owed = [(Topic::Sweep, Fate::Released, &many[..]), (Topic::Sweep, Fate::Fails, &failing)];
    let first = rig.sweep(&[kept, owed].concat())?.command;
    rig.due(
        Topic::Sweep,
        "the first sweep",
        first,
        Answer::Counts { reconciled: ENDED, current: 1, live: 2, failed: 3 },
    );

    rig.heal();
    let late = [rig.remote(Kind::Agent, "registered-after-the-pass")];
    rig.register("op-done", &late, false)?;
    let owed =
        [(Topic::Sweep, Fate::Released, &late[..]), (Topic::Sweep, Fate::Released, &failing)];
    let second = rig.sweep(&[kept, owed].concat())?.command;
    rig.due(
        Topic::Sweep,
        "the second sweep",
        second,
        Answer::Counts { reconciled: 2, current: ENDED, live: 2, failed: 2 },
    );
    Ok(())
}
