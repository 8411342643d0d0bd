use runcert_harness::provider::resources::STOP;

use super::prelude::*;

const OPERATION: &str = "op-interrupted";

pub static SCENARIO: Scenario = super::scenario(
    "dead-holder",
    "Kill a pass in the middle of its work, then register and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let mut things = rig.one_of_each("early")?;
    rig.ended(OPERATION, &things)?;
    rig.kill_pass(OPERATION, STOP, &things[1], Side::Before)?;

    let late = rig.staging("late")?;
    let request = Request::Register(rig.registration(OPERATION, &late));
    rig.expect(
        Topic::Durable,
        "registering after a pass was killed",
        &request,
        owned(OPERATION, &late),
    )?;
    things.push(late);
    rig.expect(
        Topic::Durable,
        "`show` after a pass was killed",
        &show(OPERATION),
        inventory(&things, None),
    )?;
    rig.reconcile(OPERATION, &[(Topic::Durable, Fate::Ends, &things)]).map(drop)
}
