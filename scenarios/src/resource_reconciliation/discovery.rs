use runcert_harness::provider::resources::ARCHIVE;

use super::prelude::*;

const OPERATION: &str = "op-forgetful";

pub static SCENARIO: Scenario = super::scenario(
    "discovery",
    "End an operation with resources that nobody registered, and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let [registered, its_workspace] = rig.housed_agent("registered");
    let recorded = rig.housed_agent("in-the-record");
    let leased = [rig.remote(Kind::Workspace, "leased")];
    let handled = [rig.group("known by its handle")?];
    let labelled = [
        rig.labelled(Kind::Agent, "labelled-agent", OPERATION),
        rig.labelled(Kind::ProviderSession, "labelled-session", OPERATION),
        rig.labelled(Kind::Workspace, "labelled-workspace", OPERATION),
    ];
    // Three proofs of one agent make one resource.
    let registered = [registered, rig.labelled(Kind::Agent, "proven-three-times", OPERATION)];
    rig.begin(OPERATION, &registered)?;
    let record = Record {
        agents: identities(&[recorded[0].clone(), registered[1].clone()]),
        leases: identities(&leased),
        processes: identities(&handled),
        ..Record::default()
    };
    rig.record(OPERATION, record)?;
    rig.set_status(OPERATION, Status::Succeeded)?;
    let found = [&[its_workspace][..], &recorded, &leased, &handled, &labelled].concat();
    let owed = [
        (Topic::Discovered, Fate::Released, &found[..]),
        (Topic::Reclaimed, Fate::Released, &registered),
    ];
    rig.reconcile(OPERATION, &owed)?;

    // A pass dies when the agent is archived. Its workspace must not be forgotten.
    let housed = rig.housed_agent("archived-before-the-kill");
    rig.ended("op-killed", &housed[..1])?;
    rig.kill_pass("op-killed", ARCHIVE, &housed[0], Side::After)?;
    rig.reconcile("op-killed", &[(Topic::Discovered, Fate::Ends, &housed)]).map(drop)
}
