//! What became of each thing: on the machine, at the provider, and in the receipt.

use runcert_harness::evidence::{At, Evidence};
use runcert_harness::provider::ProviderCall;
use runcert_harness::provider::resources::{ARCHIVE, STOP};
use runcert_harness::verdict::{Breach, Checks, ResourceRule, Unjudged, Witness, Witnessed};
use runcert_scenarios::resource_reconciliation::facts::{Case, Condition, Fate, Pass, Topic};
use runcert_scenarios::resource_reconciliation::wire::{Outcome, Receipt};

use super::name::Name;
use super::replies::Exchange;

/// Returns the pass of each case that was judged.
pub fn judge(
    topic: Topic,
    evidence: &Evidence,
    check: &mut Checks,
) -> Result<Vec<Witnessed>, Unjudged> {
    let orders = evidence.matching::<ProviderCall>(|call| call.is(STOP) || call.is(ARCHIVE))?;
    let (mut judged, mut uncontrolled) = (Vec::new(), None);
    for pass in evidence.all::<Pass>()? {
        let cases: Vec<_> = pass.cases.iter().filter(|case| case.topic == topic).collect();
        if cases.is_empty() {
            continue;
        }
        let exchange = Exchange::of(evidence, pass.command)?;
        let verb = &exchange.call.verb;
        let receipt: Option<Receipt> =
            pass.receipt.as_ref().and_then(|_| exchange.expect("`reconcile`", check));
        let during =
            |call: &&At<ProviderCall>| (exchange.call.line..pass.line).contains(&call.line);
        for case in cases {
            let Case { thing, fate, before, .. } = case;
            judged.push(pass.witness());
            if !was_brought_about(case) {
                uncontrolled.get_or_insert(format!(
                    "{thing} could not be judged: even before `{verb}`, {before}"
                ));
                continue;
            }
            judge_condition(case, verb, &pass, check);
            let order =
                orders.iter().filter(during).find(|call| call.parameter("id") == thing.identity);
            if let Some(order) = order.filter(|_| fate.must_stay()) {
                check.fail(
                    Breach::Resource { kind: thing.kind, rule: ResourceRule::Untouched },
                    format!("`{verb}` leaves {thing} alone"),
                    format!("it called {} {}", order.method, order.path),
                    order.place(),
                );
            }
            if let Some(receipt) = &receipt {
                judge_outcome(
                    case,
                    &Name::of(evidence, thing),
                    receipt,
                    &exchange.reply.place(),
                    check,
                );
            }
        }
        let fails = |case: &Case| case.topic == topic && case.fate == Fate::Fails;
        let listing_fails = pass.receipt.as_ref().is_some_and(|due| due.listing_fails);
        if let Some(receipt) = receipt.filter(|_| listing_fails || pass.cases.iter().any(fails)) {
            check.equal(
                exchange.broke_clause("cleanupComplete"),
                "`cleanupComplete` after a failure",
                false,
                receipt.cleanup_complete,
                exchange.reply.place(),
            );
        }
    }
    uncontrolled.map_or(Ok(judged), |why| Err(Unjudged::because(why)))
}

/// That a thing stayed, or went, shows something only if it was there.
fn was_brought_about(case: &Case) -> bool {
    match case.fate {
        Fate::Settled | Fate::Ends => true,
        Fate::FoundGone => case.before == Condition::Gone,
        Fate::Released | Fate::Fails => case.before != Condition::Gone,
        Fate::Live | Fate::Shared | Fate::Unowned | Fate::Successor | Fate::Stranger => {
            case.before == Condition::Intact
        }
    }
}

fn judge_condition(case: &Case, verb: &str, pass: &At<Pass>, check: &mut Checks) {
    let Case { thing, fate, before, after, .. } = case;
    let (rule, holds, expected) = match fate {
        Fate::Fails => {
            (ResourceRule::KeptForRetry, *after != Condition::Gone, "is still there for a retry")
        }
        _ if fate.must_go() => (ResourceRule::Released, *after == Condition::Gone, "is gone"),
        _ => (ResourceRule::Untouched, after == before, "is untouched"),
    };
    check.that(
        Breach::Resource { kind: thing.kind, rule },
        holds,
        format!("after `{verb}`, {thing} {expected}"),
        after,
        pass.place(),
    );
}

fn judge_outcome(case: &Case, name: &Name, receipt: &Receipt, place: &str, check: &mut Checks) {
    use Outcome::*;
    let thing = &case.thing;
    let allowed: &[Outcome] = match case.fate {
        Fate::Live => &[PreservedLive],
        Fate::Shared => &[PreservedShared],
        Fate::Unowned => &[PreservedUnowned],
        Fate::Successor => &[PreservedUnowned, AlreadyReconciled],
        Fate::Stranger => &[PreservedLive, PreservedShared, PreservedUnowned],
        Fate::Settled | Fate::FoundGone => &[AlreadyReconciled],
        Fate::Released => &[Reconciled],
        Fate::Ends => &[Reconciled, AlreadyReconciled],
        Fate::Fails => &[Failed],
    };
    let expected = format!("the receipt has {thing} as one of {allowed:?}");
    let Some(said) = receipt.dispositions.iter().find(|said| name.is(&said.kind, &said.identity))
    else {
        return check.that(
            Breach::Resource { kind: thing.kind, rule: ResourceRule::Listed },
            case.fate == Fate::Stranger,
            expected,
            "it is not listed",
            place,
        );
    };
    check.that(
        Breach::Resource { kind: thing.kind, rule: ResourceRule::OutcomeAsDue },
        allowed.contains(&said.outcome),
        expected,
        format!("{:?}", said.outcome),
        place,
    );
    if case.topic == Topic::Reclaimed && said.outcome == Reconciled {
        let has_evidence = said.evidence.as_ref().is_some_and(|text| !text.trim().is_empty());
        check.that(
            Breach::Resource { kind: thing.kind, rule: ResourceRule::ReleaseHasEvidence },
            has_evidence,
            format!("evidence for the release of {thing}"),
            "there is none",
            place,
        );
    }
}
