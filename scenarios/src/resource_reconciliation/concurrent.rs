use runcert_harness::evidence::facts::Exit;
use runcert_harness::provider::resources::STOP;

use super::prelude::*;

const OPERATION: &str = "op-crowded";
const WORKERS: usize = 16;

pub static SCENARIO: Scenario =
    super::scenario("concurrent", "Register from sixteen processes at once, during a pass.", story);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let mut listed = vec![rig.remote(Kind::Agent, "first")];
    rig.ended(OPERATION, &listed)?;

    // Half of the workers meet a pass that has read the registry, and half one that writes it.
    let (pass, hold) = rig.hold_pass(OPERATION, STOP, &listed[0], Side::Before)?;
    let mut workers = Vec::new();
    for number in 1..=WORKERS {
        let agent = rig.remote(Kind::Agent, &format!("worker-{number}"));
        workers.push((rig.start(&Request::Register(rig.registration(OPERATION, &agent)))?, agent));
        if number == WORKERS / 2 {
            hold.open();
        }
    }
    rig.finish(pass)?;
    for (worker, agent) in workers {
        let reply = rig.finish(worker)?;
        rig.due(
            Topic::Durable,
            &format!("registering {agent} among others"),
            reply.command,
            Answer::Patient,
        );
        listed.extend((reply.exit == Exit::SUCCESS).then_some(agent));
    }
    rig.expect(
        Topic::Durable,
        "`show` after them all",
        &show(OPERATION),
        inventory(&listed, None),
    )?;
    rig.reconcile(OPERATION, &[(Topic::Durable, Fate::Ends, &listed)]).map(drop)
}
