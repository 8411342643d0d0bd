use runcert_harness::provider::resources::LIST;
use serde_json::json;

use super::prelude::*;

const OPERATION: &str = "op-guest";

pub static SCENARIO: Scenario = super::scenario(
    "not-its-own",
    "End an operation that lists what is shared, the lead's, the caller's and another's.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let marked = rig.one_of_each("shared")?;
    let lent = [rig.remote(Kind::Workspace, "shared-by-another")];
    let delivery = [rig.remote(Kind::Workspace, "delivery")];
    let [lead, leads_workspace] = rig.housed_agent("lead");
    let caller = rig.labelled(Kind::ProviderSession, "caller", OPERATION);
    let foreign = rig.labelled(Kind::Agent, "labelled-for-another", "op-guest-2");
    let own = [rig.agent_in(&leads_workspace, "beside-the-lead")];

    // The provider ignores its filter.
    let strangers = [
        rig.remote(Kind::Agent, "unlabelled"),
        rig.labelled(Kind::Workspace, "another's", "op-guest-2"),
    ];
    let listed: Vec<_> =
        strangers.iter().map(|thing| json!(rig.fleet.get(&thing.identity))).collect();
    let pad = move |listing: &mut serde_json::Value| {
        listing["items"].as_array_mut().into_iter().for_each(|items| items.extend(listed.clone()));
    };
    rig.provider.inject(Rule::always(LIST, Fault::lie(pad)));

    rig.begin("op-lender", &[])?;
    rig.register("op-lender", &lent, true)?;
    rig.set_status("op-lender", Status::Succeeded)?;

    let unowned = [lead.clone(), caller.clone(), foreign];
    rig.begin(OPERATION, &[&own[..], &lent, &delivery, &unowned].concat())?;
    rig.register(OPERATION, &marked, true)?;
    rig.register(OPERATION, &marked[..1], false)?;
    let (lead, status) = (Some(lead.identity), Some(Status::Succeeded));
    rig.record(
        OPERATION,
        Record { status, lead, delivery: identities(&delivery).pop(), ..Record::default() },
    )?;
    rig.context.caller = Some(caller.identity);

    let shared = [&marked[..], &lent, &delivery].concat();
    let strangers = [&strangers[..], &[leads_workspace]].concat();
    let kept = [
        (Topic::Unowned, Fate::Shared, &shared[..]),
        (Topic::Unowned, Fate::Unowned, &unowned),
        (Topic::Unowned, Fate::Stranger, &strangers),
    ];
    rig.reconcile(OPERATION, &[&kept[..], &[(Topic::Reclaimed, Fate::Released, &own)]].concat())?;
    rig.sweep(&kept).map(drop)
}
