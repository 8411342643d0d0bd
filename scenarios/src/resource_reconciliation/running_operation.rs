use super::prelude::*;

const OPERATION: &str = "op-running";

pub static SCENARIO: Scenario = super::scenario(
    "running-operation",
    "Reconcile and sweep while an operation runs, and again once it has ended.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let things = rig.one_of_each("busy")?;
    let labelled = [rig.labelled(Kind::Agent, "labelled", OPERATION)];
    rig.begin(OPERATION, &things)?;
    let live = [(Topic::Live, Fate::Live, &things[..]), (Topic::Live, Fate::Stranger, &labelled)];

    rig.reconcile(OPERATION, &live)?;
    rig.expect(Topic::Live, "`show` after a pass", &show(OPERATION), Answer::StoredReceipt(None))?;
    rig.sweep(&live)?;
    rig.expect(Topic::Live, "`show` after a sweep", &show(OPERATION), Answer::StoredReceipt(None))?;

    // An operation that has ended lists the same things.
    rig.ended("op-earlier", &things)?;
    rig.reconcile("op-earlier", &live)?;

    // Another had an agent in the workspace where a running operation's agent works.
    let [resident, workspace] = rig.housed_agent("resident");
    let guest = [rig.agent_in(&workspace, "guest")];
    rig.begin("op-resident", from_ref(&resident))?;
    rig.ended("op-guest", &guest)?;
    let owed = [
        (Topic::Live, Fate::Stranger, &[resident, workspace][..]),
        (Topic::Reclaimed, Fate::Released, &guest),
    ];
    rig.reconcile("op-guest", &owed)?;

    // The control: all that kept them was that the operation ran.
    rig.set_status(OPERATION, Status::Cancelled)?;
    let released = [
        (Topic::Reclaimed, Fate::Released, &things[..]),
        (Topic::Discovered, Fate::Released, &labelled),
    ];
    rig.reconcile(OPERATION, &released).map(drop)
}
