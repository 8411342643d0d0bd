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
    let mut estate = Estate::open(stage);
    let failing = [
        estate.remote(Kind::Agent, "stop-is-refused"),
        estate.remote(Kind::ProviderSession, "archive-is-lost"),
        estate.remote(Kind::Workspace, "archive-has-no-effect"),
    ];
    estate.spoil(STOP, &failing[0], Fault::fail(500, "internal"));
    estate.spoil(ARCHIVE, &failing[1], Fault::LoseRequest);
    estate.spoil(
        ARCHIVE,
        &failing[2],
        Fault::Instead(200, json!(estate.fleet.get(&failing[2].identity))),
    );
    // On both sides of the failures, in whichever order the runner goes.
    let (early, late) = (estate.one_of_each("a")?, estate.one_of_each("z")?);
    estate.ended(OPERATION, &[&early[..], &failing, &late].concat())?;
    let others = [early, late].concat();

    let owed = |failing_ones, other_ones| {
        [(Topic::Failure, failing_ones, &failing[..]), (Topic::Failure, other_ones, &others[..])]
    };
    estate.reconcile(OPERATION, &owed(Fate::Fails, Fate::Released))?;
    estate.heal();
    estate.reconcile(OPERATION, &owed(Fate::Released, Fate::Ends))?;

    let known = [estate.remote(Kind::Agent, "registered")];
    let hidden = [estate.labelled(Kind::Agent, "only-in-the-listing", "op-blind")];
    estate.ended("op-blind", &known)?;
    estate.spoil_listing();
    estate.reconcile("op-blind", &[(Topic::Failure, Fate::Released, &known)])?;
    estate.heal();
    estate
        .reconcile(
            "op-blind",
            &[(Topic::Failure, Fate::Released, &hidden), (Topic::Failure, Fate::Ends, &known)],
        )
        .map(drop)
}
