use runcert_harness::evidence::facts::Exit;
use runcert_harness::provider::resources::STOP;
use runcert_harness::stage::GRACE;

use super::facts::LOCK_PATIENCE;
use super::prelude::*;

const OPERATION: &str = "op-slow";

pub static SCENARIO: Scenario = super::scenario(
    "live-holder",
    "Hold a pass at the provider while two registrations wait for it.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let mut listed = vec![rig.remote(Kind::Agent, "slow-to-stop")];
    rig.ended(OPERATION, &listed)?;
    let (pass, hold) = rig.hold_pass(OPERATION, STOP, &listed[0], Side::Before)?;

    // The first waiter runs out of patience. The second is halfway through its own by then.
    let (early, late) = (rig.staging("first-waiter")?, rig.staging("second-waiter")?);
    let first = rig.start(&Request::Register(rig.registration(OPERATION, &early)))?;
    rig.stage.coordinator.wait(LOCK_PATIENCE / 2, || Ok(first.command.exit()))?;
    let second = rig.start(&Request::Register(rig.registration(OPERATION, &late)))?;
    let overdue = LOCK_PATIENCE / 2 + rig.stage.coordinator.scaled(GRACE);
    rig.stage.coordinator.wait(overdue, || Ok(first.command.exit()))?;
    // Where nothing waits for the pass, a second writer could by luck put back what the pass loses.
    if first.command.exit() == Some(Exit::SUCCESS) {
        rig.stage.coordinator.wait(overdue, || Ok(second.command.exit()))?;
    }
    hold.open();
    rig.finish(pass)?;

    let mut refused = Vec::new();
    for (waiter, thing) in [(first, early), (second, late)] {
        let reply = rig.finish(waiter)?;
        rig.due(
            Topic::Durable,
            &format!("registering {thing} during a pass"),
            reply.command,
            Answer::Patient,
        );
        if reply.exit == Exit::SUCCESS { &mut listed } else { &mut refused }.push(thing);
    }
    rig.expect(
        Topic::Durable,
        "`show` after the pass",
        &show(OPERATION),
        inventory(&listed, None),
    )?;
    rig.reconcile(
        OPERATION,
        &[(Topic::Durable, Fate::Ends, &listed), (Topic::Durable, Fate::Stranger, &refused)],
    )
    .map(drop)
}
