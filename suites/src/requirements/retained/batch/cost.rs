//! What a batch says that its runs cost.

use crate::requirements::retained::prelude::*;

pub static COST: Requirement = must(
    "cost.provenance",
    "`usdKnown` is true only with a `provider-receipt` or `billing-receipt`, and otherwise the provenance \
     is `catalog-estimate` or `uncaptured`; an unknown amount is a floor, never a known zero, and only it \
     may carry `usdEstimated`; progress never meters.",
    |evidence, check| {
        let batches = calls(evidence, |call| matches!(call.due(), ExpectedReply::Costs(_)))?;
        for call in &batches {
            let ExpectedReply::Costs(costs) = call.due() else { continue };
            let Some(reply) = call.reply::<Batch>(check) else { continue };
            call.same(check, "spawns", costs.len(), reply.spawns.len());
            for (number, (due, spawn)) in (1..).zip(costs.iter().zip(reply.spawns)) {
                let stated = spawn.cost.map(|cost| Cost { amount: rounded(&cost.amount), ..cost });
                call.same_in(
                    check,
                    "the cost of a spawn",
                    &format!("the cost of spawn {number}"),
                    due,
                    stated,
                );
            }
            let amounts = || costs.iter().map(|cost| &cost.amount);
            let total = Amount {
                usd: amounts().map(|amount| amount.usd).sum(),
                usd_known: amounts().all(|amount| amount.usd_known),
                usd_estimated: amounts()
                    .filter_map(|amount| amount.usd_estimated)
                    .reduce(|sum, usd| sum + usd),
            };
            call.same(check, "the total", rounded(&total), rounded(&reply.cost));
        }
        any_call(batches)
    },
);

/// To a millionth of a dollar, so that the order of a sum makes no difference.
fn rounded(amount: &Amount) -> Amount {
    let round = |usd: f64| (usd * 1e6).round() / 1e6;
    Amount { usd: round(amount.usd), usd_estimated: amount.usd_estimated.map(round), ..*amount }
}
