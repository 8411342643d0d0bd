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
    let mut estate = Estate::open(stage);
    let marked = estate.one_of_each("shared")?;
    let lent = [estate.remote(Kind::Workspace, "shared-by-another")];
    let delivery = [estate.remote(Kind::Workspace, "delivery")];
    let [lead, leads_workspace] = estate.housed_agent("lead");
    let caller = estate.labelled(Kind::ProviderSession, "caller", OPERATION);
    let foreign = estate.labelled(Kind::Agent, "labelled-for-another", "op-guest-2");
    let own = [estate.agent_in(&leads_workspace, "beside-the-lead")];

    // The provider ignores its filter.
    let strangers = [
        estate.remote(Kind::Agent, "unlabelled"),
        estate.labelled(Kind::Workspace, "another's", "op-guest-2"),
    ];
    let listed: Vec<_> =
        strangers.iter().map(|thing| json!(estate.fleet.get(&thing.identity))).collect();
    let pad = move |listing: &mut serde_json::Value| {
        listing["items"].as_array_mut().into_iter().for_each(|items| items.extend(listed.clone()));
    };
    estate.provider.inject(Rule::always(LIST, Fault::lie(pad)));

    estate.begin("op-lender", &[])?;
    estate.register("op-lender", &lent, true)?;
    estate.set_status("op-lender", Status::Succeeded)?;

    let unowned = [lead.clone(), caller.clone(), foreign];
    estate.begin(OPERATION, &[&own[..], &lent, &delivery, &unowned].concat())?;
    estate.register(OPERATION, &marked, true)?;
    estate.register(OPERATION, &marked[..1], false)?;
    let (lead, status) = (Some(lead.identity), Some(Status::Succeeded));
    estate.record(
        OPERATION,
        Record { status, lead, delivery: identities(&delivery).pop(), ..Record::default() },
    )?;
    estate.context.caller = Some(caller.identity);

    let shared = [&marked[..], &lent, &delivery].concat();
    let strangers = [&strangers[..], &[leads_workspace]].concat();
    let kept = [
        (Topic::Unowned, Fate::Shared, &shared[..]),
        (Topic::Unowned, Fate::Unowned, &unowned),
        (Topic::Unowned, Fate::Stranger, &strangers),
    ];
    estate
        .reconcile(OPERATION, &[&kept[..], &[(Topic::Reclaimed, Fate::Released, &own)]].concat())?;
    estate.sweep(&kept).map(drop)
}
