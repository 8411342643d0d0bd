use runcert_harness::provider::resources::STOP;

use super::prelude::*;

const OPERATION: &str = "op-interrupted";

pub static SCENARIO: Scenario = super::scenario(
    "dead-holder",
    "Kill a pass in the middle of its work, then register and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let mut things = estate.one_of_each("early")?;
    estate.ended(OPERATION, &things)?;
    estate.kill_pass(OPERATION, STOP, &things[1], Side::Before)?;

    let late = estate.staging("late")?;
    let request = Request::Register(estate.registration(OPERATION, &late));
    estate.expect(
        Topic::Durable,
        "registering after a pass was killed",
        &request,
        owned(OPERATION, &late),
    )?;
    things.push(late);
    estate.expect(
        Topic::Durable,
        "`show` after a pass was killed",
        &show(OPERATION),
        inventory(&things, None),
    )?;
    estate.reconcile(OPERATION, &[(Topic::Durable, Fate::Ends, &things)]).map(drop)
}
