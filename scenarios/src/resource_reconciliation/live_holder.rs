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
    let mut estate = Estate::open(stage);
    let mut listed = vec![estate.remote(Kind::Agent, "slow-to-stop")];
    estate.ended(OPERATION, &listed)?;
    let (pass, gate) = estate.hold_pass(OPERATION, STOP, &listed[0], Side::Before)?;

    // The first waiter runs out of patience. The second is halfway through its own by then.
    let (early, late) = (estate.staging("first-waiter")?, estate.staging("second-waiter")?);
    let first = estate.start(&Request::Register(estate.registration(OPERATION, &early)))?;
    estate.stage.coordinator.wait(LOCK_PATIENCE / 2, || Ok(first.command.exit()))?;
    let second = estate.start(&Request::Register(estate.registration(OPERATION, &late)))?;
    let overdue = LOCK_PATIENCE / 2 + estate.stage.coordinator.scaled(GRACE);
    estate.stage.coordinator.wait(overdue, || Ok(first.command.exit()))?;
    gate.open();
    estate.finish(pass)?;

    let mut refused = Vec::new();
    for (waiter, thing) in [(first, early), (second, late)] {
        let reply = estate.finish(waiter)?;
        estate.due(
            Topic::Durable,
            &format!("registering {thing} during a pass"),
            reply.command,
            Answer::Patient,
        );
        if reply.exit == Exit::SUCCESS { &mut listed } else { &mut refused }.push(thing);
    }
    estate.expect(
        Topic::Durable,
        "`show` after the pass",
        &show(OPERATION),
        inventory(&listed, None),
    )?;
    estate
        .reconcile(
            OPERATION,
            &[(Topic::Durable, Fate::Ends, &listed), (Topic::Durable, Fate::Stranger, &refused)],
        )
        .map(drop)
}
