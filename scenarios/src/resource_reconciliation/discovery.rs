use runcert_harness::provider::resources::ARCHIVE;

use super::prelude::*;

const OPERATION: &str = "op-forgetful";

pub static SCENARIO: Scenario = super::scenario(
    "discovery",
    "End an operation with resources that nobody registered, and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let [registered, its_workspace] = estate.housed_agent("registered");
    let recorded = estate.housed_agent("in-the-record");
    let leased = [estate.remote(Kind::Workspace, "leased")];
    let handled = [estate.group("known by its handle")?];
    let labelled = [
        estate.labelled(Kind::Agent, "labelled-agent", OPERATION),
        estate.labelled(Kind::ProviderSession, "labelled-session", OPERATION),
        estate.labelled(Kind::Workspace, "labelled-workspace", OPERATION),
    ];
    // Three proofs of one agent make one resource.
    let registered = [registered, estate.labelled(Kind::Agent, "proven-three-times", OPERATION)];
    estate.begin(OPERATION, &registered)?;
    let record = Record {
        agents: identities(&[recorded[0].clone(), registered[1].clone()]),
        leases: identities(&leased),
        processes: identities(&handled),
        ..Record::default()
    };
    estate.record(OPERATION, record)?;
    estate.set_status(OPERATION, Status::Succeeded)?;
    let found = [&[its_workspace][..], &recorded, &leased, &handled, &labelled].concat();
    let owed = [
        (Topic::Discovered, Fate::Released, &found[..]),
        (Topic::Reclaimed, Fate::Released, &registered),
    ];
    estate.reconcile(OPERATION, &owed)?;

    // A pass dies when the agent is archived. Its workspace must not be forgotten.
    let housed = estate.housed_agent("archived-before-the-kill");
    estate.ended("op-killed", &housed[..1])?;
    estate.kill_pass("op-killed", ARCHIVE, &housed[0], Side::After)?;
    estate.reconcile("op-killed", &[(Topic::Discovered, Fate::Ends, &housed)]).map(drop)
}
