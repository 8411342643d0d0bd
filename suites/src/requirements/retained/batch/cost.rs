//! What a batch says that its runs cost.

use crate::requirements::retained::prelude::*;

pub static COST: Requirement = must(
    "cost.provenance",
    "`usdKnown` is true only with a `provider-receipt` or `billing-receipt`, and otherwise the provenance \
     is `catalog-estimate` or `uncaptured`; an unknown amount is a floor, never a known zero, and only it \
     may carry `usdEstimated`; progress never meters.",
    |evidence, check| {
        for call in calls(evidence, |call| matches!(call.due(), Due::Costs(_)))? {
            let Due::Costs(costs) = call.due() else { continue };
            let Some(reply) = call.reply::<Batch>(check) else { continue };
            call.same(check, "spawns", costs.len(), reply.spawns.len());
            for (number, (due, spawn)) in (1..).zip(costs.iter().zip(reply.spawns)) {
                let stated = spawn.cost.map(|cost| Cost { amount: rounded(&cost.amount), ..cost });
                call.same(check, &format!("the cost of spawn {number}"), due, stated);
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
        Ok(())
    },
);

/// To a millionth of a dollar, so that the order of a sum makes no difference.
fn rounded(amount: &Amount) -> Amount {
    let round = |usd: f64| (usd * 1e6).round() / 1e6;
    Amount { usd: round(amount.usd), usd_estimated: amount.usd_estimated.map(round), ..*amount }
}
