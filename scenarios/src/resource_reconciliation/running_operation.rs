use super::prelude::*;

const OPERATION: &str = "op-running";

pub static SCENARIO: Scenario = super::scenario(
    "running-operation",
    "Reconcile and sweep while an operation runs, and again once it has ended.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let things = estate.one_of_each("busy")?;
    let labelled = [estate.labelled(Kind::Agent, "labelled", OPERATION)];
    estate.begin(OPERATION, &things)?;
    let live = [(Topic::Live, Fate::Live, &things[..]), (Topic::Live, Fate::Stranger, &labelled)];

    estate.reconcile(OPERATION, &live)?;
    estate.expect(
        Topic::Live,
        "`show` after a pass",
        &show(OPERATION),
        Answer::StoredReceipt(None),
    )?;
    estate.sweep(&live)?;
    estate.expect(
        Topic::Live,
        "`show` after a sweep",
        &show(OPERATION),
        Answer::StoredReceipt(None),
    )?;

    // An operation that has ended lists the same things.
    estate.ended("op-earlier", &things)?;
    estate.reconcile("op-earlier", &live)?;

    // Another had an agent in the workspace where a running operation's agent works.
    let [resident, workspace] = estate.housed_agent("resident");
    let guest = [estate.agent_in(&workspace, "guest")];
    estate.begin("op-resident", from_ref(&resident))?;
    estate.ended("op-guest", &guest)?;
    let owed = [
        (Topic::Live, Fate::Stranger, &[resident, workspace][..]),
        (Topic::Reclaimed, Fate::Released, &guest),
    ];
    estate.reconcile("op-guest", &owed)?;

    // The control: all that kept them was that the operation ran.
    estate.set_status(OPERATION, Status::Cancelled)?;
    let released = [
        (Topic::Reclaimed, Fate::Released, &things[..]),
        (Topic::Discovered, Fate::Released, &labelled),
    ];
    estate.reconcile(OPERATION, &released).map(drop)
}
