use runcert_probe::Mode;

use super::prelude::*;

const OPERATION: &str = "op-twice";

pub static SCENARIO: Scenario = super::scenario(
    "second-pass",
    "Reconcile an operation of which some resources have already gone, twice.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let things = rig.one_of_each("once")?;
    let gone = [
        rig.remote(Kind::Agent, "archived-by-someone"),
        rig.group_of("that has exited", &[Mode::ReadStdin])?,
        rig.staging("removed-by-someone")?,
    ];
    let all = [&things[..], &gone].concat();
    rig.ended(OPERATION, &all)?;
    rig.remote_with(Kind::Agent, &gone[0].identity, |agent| {
        (agent.running, agent.archived) = (false, true)
    });
    rig.kill_leader(&gone[1])?;
    fs::remove_dir_all(&gone[2].identity)?;

    let owed = [
        (Topic::Reclaimed, Fate::Released, &things[..]),
        (Topic::Idempotent, Fate::FoundGone, &gone),
    ];
    rig.reconcile(OPERATION, &owed)?;
    // Someone else's folder, where the operation's was.
    rig.staging("once")?;
    rig.reconcile(OPERATION, &[(Topic::Idempotent, Fate::Settled, &all)]).map(drop)
}
