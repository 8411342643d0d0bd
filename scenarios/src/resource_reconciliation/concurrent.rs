use runcert_harness::evidence::facts::Exit;
use runcert_harness::provider::resources::STOP;

use super::prelude::*;

const OPERATION: &str = "op-crowded";
const WORKERS: usize = 16;

pub static SCENARIO: Scenario =
    super::scenario("concurrent", "Register from sixteen processes at once, during a pass.", story);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let mut listed = vec![estate.remote(Kind::Agent, "first")];
    estate.ended(OPERATION, &listed)?;

    // Half of the workers meet a pass that has read the registry, and half one that writes it.
    let (pass, gate) = estate.hold_pass(OPERATION, STOP, &listed[0], Side::Before)?;
    let mut workers = Vec::new();
    for number in 1..=WORKERS {
        let agent = estate.remote(Kind::Agent, &format!("worker-{number}"));
        workers.push((
            estate.start(&Request::Register(estate.registration(OPERATION, &agent)))?,
            agent,
        ));
        if number == WORKERS / 2 {
            gate.open();
        }
    }
    estate.finish(pass)?;
    for (worker, agent) in workers {
        let reply = estate.finish(worker)?;
        estate.due(
            Topic::Durable,
            &format!("registering {agent} among others"),
            reply.command,
            Answer::Patient,
        );
        listed.extend((reply.exit == Exit::SUCCESS).then_some(agent));
    }
    estate.expect(
        Topic::Durable,
        "`show` after them all",
        &show(OPERATION),
        inventory(&listed, None),
    )?;
    estate.reconcile(OPERATION, &[(Topic::Durable, Fate::Ends, &listed)]).map(drop)
}
