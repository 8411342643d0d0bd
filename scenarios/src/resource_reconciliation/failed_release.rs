use runcert_harness::provider::resources::{ARCHIVE, STOP};
use serde_json::json;

use super::prelude::*;

const OPERATION: &str = "op-unlucky";

pub static SCENARIO: Scenario = super::scenario(
    "failed-release",
    "Reconcile while the provider refuses, loses and fakes releases, and again when it works.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let failing = [
        rig.remote(Kind::Agent, "stop-is-refused"),
        rig.remote(Kind::ProviderSession, "archive-is-lost"),
        rig.remote(Kind::Workspace, "archive-has-no-effect"),
    ];
    rig.spoil(STOP, &failing[0], Fault::fail(500, "internal"));
    rig.spoil(ARCHIVE, &failing[1], Fault::LoseRequest);
    rig.spoil(
        ARCHIVE,
        &failing[2],
        Fault::Instead(200, json!(rig.fleet.get(&failing[2].identity))),
    );
    // On both sides of the failures, in whichever order the runner goes.
    let (early, late) = (rig.one_of_each("a")?, rig.one_of_each("z")?);
    rig.ended(OPERATION, &[&early[..], &failing, &late].concat())?;
    let others = [early, late].concat();

    let owed = |failing_ones, other_ones| {
        [(Topic::Failure, failing_ones, &failing[..]), (Topic::Failure, other_ones, &others[..])]
    };
    rig.reconcile(OPERATION, &owed(Fate::Fails, Fate::Released))?;
    rig.heal();
    rig.reconcile(OPERATION, &owed(Fate::Released, Fate::Ends))?;

    let known = [rig.remote(Kind::Agent, "registered")];
    let hidden = [rig.labelled(Kind::Agent, "only-in-the-listing", "op-blind")];
    rig.ended("op-blind", &known)?;
    rig.spoil_listing();
    rig.reconcile("op-blind", &[(Topic::Failure, Fate::Released, &known)])?;
    rig.heal();
    rig.reconcile(
        "op-blind",
        &[(Topic::Failure, Fate::Released, &hidden), (Topic::Failure, Fate::Ends, &known)],
    )
    .map(drop)
}
