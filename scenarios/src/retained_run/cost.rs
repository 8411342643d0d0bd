use super::contract::Provenance::{BillingReceipt, CatalogEstimate, ProviderReceipt, Uncaptured};
use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "cost",
    "Runs end with a receipt, a bill, a price in the catalog, an amount that nothing proves, or nothing at all.",
    |stage| play(stage, story),
);

const INPUT_TOKENS: u64 = 200_000;
const OUTPUT_TOKENS: u64 = 50_000;
const PRICE: Price = Price { input_usd_per_million: 3.0, output_usd_per_million: 15.0 };
/// Those tokens at that price.
const ESTIMATE: f64 = 1.35;

fn story(rig: &mut Rig) -> Story {
    let receipted = |usd| Plan { receipt_usd: Some(usd), ..metered("priced") };
    let billed = Plan { billed_usd: Some(0.5), ..metered("priced") };
    let proven = [
        (rig.planned(receipted(0.25)), known(ProviderReceipt, 0.25)),
        (rig.planned(receipted(0.0)), known(ProviderReceipt, 0.0)),
        (rig.planned(billed.clone()), known(BillingReceipt, 0.5)),
    ];
    run(rig, "a batch in which every run has a receipt", &proven)?;

    let mut asserted = metered("unpriced");
    asserted.end["usd"] = json!(4.0);
    let misbilled = rig.planned(billed);
    rig.fault_for(&misbilled, RECEIPT, another("executionId"));
    let silent = Plan { end: Value::Null, ..metered("priced") };
    let mixed = [
        (rig.planned(receipted(0.125)), known(ProviderReceipt, 0.125)),
        (rig.planned(metered("priced")), unknown(CatalogEstimate, Some(ESTIMATE))),
        (misbilled, unknown(CatalogEstimate, Some(ESTIMATE))),
        (rig.planned(metered("unpriced")), unknown(Uncaptured, None)),
        (rig.planned(asserted), unknown(Uncaptured, None)),
        (
            rig.planned(silent),
            Cost { input_tokens: None, output_tokens: None, ..unknown(Uncaptured, None) },
        ),
    ];
    run(rig, "a batch in which most runs have none", &mixed)
}

/// A run whose progress shows running figures, and whose end states its usage.
fn metered(model: &str) -> Plan {
    let progress = |tokens: u64, usd: f64| json!({ "type": "progress", "usage": { "inputTokens": tokens, "outputTokens": tokens }, "usd": usd });
    let end = json!({ "model": model, "usage": { "inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS } });
    Plan { events: vec![progress(1_000, 7.0), progress(3_000, 9.0)], end, ..Plan::default() }
}

fn known(provenance: Provenance, usd: f64) -> Cost {
    Cost {
        amount: Amount { usd, usd_known: true, usd_estimated: None },
        ..unknown(provenance, None)
    }
}

fn unknown(provenance: Provenance, usd_estimated: Option<f64>) -> Cost {
    let amount = Amount { usd: 0.0, usd_known: false, usd_estimated };
    Cost {
        amount,
        provenance,
        input_tokens: Some(INPUT_TOKENS),
        output_tokens: Some(OUTPUT_TOKENS),
    }
}

fn run(rig: &mut Rig, label: &str, runs: &[(Start, Cost)]) -> Story {
    let (spawns, costs) = runs.iter().cloned().unzip();
    let batch = Batch { catalog: [("priced".to_owned(), PRICE)].into(), ..rig.batch(1, spawns) };
    rig.ask(label, &batch, ExpectedReply::Costs(costs)).map(drop)
}
