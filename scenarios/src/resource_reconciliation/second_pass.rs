use runcert_probe::Mode;

use super::prelude::*;

const OPERATION: &str = "op-twice";

pub static SCENARIO: Scenario = super::scenario(
    "second-pass",
    "Reconcile an operation of which some resources have already gone, twice.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let things = estate.one_of_each("once")?;
    let gone = [
        estate.remote(Kind::Agent, "archived-by-someone"),
        estate.group_of("that has exited", &[Mode::ReadStdin])?,
        estate.staging("removed-by-someone")?,
    ];
    let all = [&things[..], &gone].concat();
    estate.ended(OPERATION, &all)?;
    estate.remote_with(Kind::Agent, &gone[0].identity, |agent| {
        (agent.running, agent.archived) = (false, true)
    });
    estate.kill_leader(&gone[1])?;
    fs::remove_dir_all(&gone[2].identity)?;

    let owed = [
        (Topic::Reclaimed, Fate::Released, &things[..]),
        (Topic::Idempotent, Fate::FoundGone, &gone),
    ];
    estate.reconcile(OPERATION, &owed)?;
    // Someone else's folder, where the operation's was.
    estate.staging("once")?;
    estate.reconcile(OPERATION, &[(Topic::Idempotent, Fate::Settled, &all)]).map(drop)
}
