use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "teardown",
    "Batches run within their slots while teardowns are acknowledged, fail, are denied, name another environment, or stall.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let healthy = rig.batch(1, spawns(rig, 3));
    run(rig, "a healthy batch", &healthy, &[], 0)?;

    let roomy = rig.batch(2, spawns(rig, 3));
    run(
        rig,
        "a batch with one failed teardown and a slot to spare",
        &roomy,
        &[Fault::fail(500, "internal")],
        0,
    )?;

    let crowded = rig.batch(3, spawns(rig, 4));
    let faults = [
        Fault::Instead(200, json!({ "environmentId": "another", "destroyed": true })),
        proxy_not_found(),
        Fault::Instead(
            202,
            json!({ "environmentId": rig.environment_for(&crowded.spawns[2]), "destroyed": false }),
        ),
    ];
    run(rig, "a batch whose slots all stay taken", &crowded, &faults, 1)?;

    let hurried = Batch { teardown_deadline_ms: rig.brief_ms(), ..rig.batch(1, spawns(rig, 2)) };
    run(rig, "a batch whose teardown is never answered", &hurried, &[Fault::Stall], 1)
}

fn spawns(rig: &Rig, count: usize) -> Vec<Start> {
    (0..count).map(|_| rig.planned(Plan::default())).collect()
}

/// The first spawns' teardowns get a fault each, and the last `crowded_out` find no slot.
fn run(rig: &mut Rig, label: &str, batch: &Batch, faults: &[Fault], crowded_out: usize) -> Story {
    for (spawn, fault) in batch.spawns.iter().zip(faults) {
        rig.fault_for(spawn, DESTROY, fault.clone());
    }
    let keys: Vec<String> =
        batch.spawns.iter().map(|spawn| spawn.turn.idempotency_key.clone()).collect();
    let (unconfirmed, not_started) =
        (keys[..faults.len()].to_vec(), keys[keys.len() - crowded_out..].to_vec());
    rig.ask(label, batch, ExpectedReply::Teardown { unconfirmed, not_started }).map(drop)
}
