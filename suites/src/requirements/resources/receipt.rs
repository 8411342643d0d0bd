//! Whether a receipt is whole, agrees with itself and is true. What should have happened to each
//! resource is for the other requirements to say.

use runcert_harness::evidence::Evidence;
use runcert_harness::manifest::ResourceKind;
use runcert_harness::verdict::{Breach, Checks, Judged, ResourceRule, Witness, witnessed};
use runcert_scenarios::resource_reconciliation::facts::{Case, Condition, Fate, Pass};
use runcert_scenarios::resource_reconciliation::wire::{
    Action, Class, Disposition, Outcome, Receipt, Totals,
};

use super::name::Name;
use super::replies::Exchange;

pub fn judge(evidence: &Evidence, check: &mut Checks) -> Judged {
    let passes = evidence.matching::<Pass>(|pass| pass.receipt.is_some())?;
    let mut receipts = Vec::new();
    for (pass, due) in passes.iter().filter_map(|pass| Some((pass, pass.receipt.as_ref()?))) {
        let exchange = Exchange::of(evidence, pass.command)?;
        let Some(receipt) = exchange.expect::<Receipt>("`reconcile`", check) else { continue };
        let place = &exchange.reply.place();
        receipts.push(exchange.reply.witness());
        check.equal(
            exchange.broke_clause("operation"),
            "the receipt's operation",
            &due.operation,
            &receipt.operation,
            place,
        );

        let mut unexplained: Vec<_> = receipt.dispositions.iter().collect();
        for case in &pass.cases {
            let (thing, name) = (&case.thing, Name::of(evidence, &case.thing));
            let said: Vec<_> =
                unexplained.extract_if(.., |said| name.is(&said.kind, &said.identity)).collect();
            if case.fate != Fate::Stranger || !said.is_empty() {
                check.equal(
                    Breach::Resource { kind: thing.kind, rule: ResourceRule::Listed },
                    format!("dispositions of {thing}"),
                    1,
                    said.len(),
                    place,
                );
            }
            for said in said {
                check.equal(
                    Breach::Resource { kind: thing.kind, rule: ResourceRule::Listed },
                    format!("the id of {thing}"),
                    &name.id(&due.operation),
                    &said.id,
                    place,
                );
                judge_disposition(case, said, place, check);
            }
        }
        for Disposition { kind, identity, .. } in unexplained {
            check.fail(
                exchange.broke_clause("dispositions"),
                "dispositions of the operation's resources only",
                format!("one of the {kind} `{identity}`"),
                place,
            );
        }

        check.equal(
            exchange.broke_clause("totals"),
            "the totals of the dispositions",
            &totals(&receipt),
            &receipt.totals,
            place,
        );
        let remains = |case: &&Case| !case.fate.must_stay() && case.after != Condition::Gone;
        let remaining = pass.cases.iter().filter(remains).count();
        check.equal(
            exchange.broke_clause("terminalOrphansRemaining"),
            "`terminalOrphansRemaining`",
            remaining,
            receipt.terminal_orphans_remaining,
            place,
        );
        let is_complete = due.has_ended && !due.listing_fails && remaining == 0;
        check.equal(
            exchange.broke_clause("cleanupComplete"),
            "`cleanupComplete`",
            is_complete,
            receipt.cleanup_complete,
            place,
        );
    }
    witnessed(receipts, "no pass was made")
}

fn judge_disposition(case: &Case, said: &Disposition, place: &str, check: &mut Checks) {
    let Case { thing, fate, before, after, .. } = case;
    let release = match thing.kind {
        ResourceKind::Workspace => Action::Archive,
        ResourceKind::Agent | ResourceKind::ProviderSession => Action::StopAndArchive,
        ResourceKind::ProcessGroup => Action::Terminate,
        ResourceKind::StagingFolder => Action::Remove,
    };
    let (untouched, is_gone) = (after == before, *after == Condition::Gone);
    let (class, action, is_true) = match said.outcome {
        Outcome::PreservedLive => (Class::LiveOwned, Action::Preserve, untouched),
        Outcome::PreservedShared | Outcome::PreservedUnowned => {
            (Class::UnknownOrUnowned, Action::Preserve, untouched)
        }
        // After a kill, a runner may not know that its own release had gone through.
        Outcome::Reconciled => {
            (Class::TerminalOrphan, release, is_gone && (!untouched || *fate == Fate::Ends))
        }
        // What stands in the place of something released is another thing.
        Outcome::AlreadyReconciled => {
            let is_other = matches!(fate, Fate::Settled | Fate::Successor);
            (Class::TerminalOrphan, Action::AlreadyReconciled, untouched && (is_gone || is_other))
        }
        Outcome::Failed => (Class::TerminalOrphan, release, !is_gone),
    };
    let outcome = said.outcome;
    check.equal(
        Breach::Resource { kind: thing.kind, rule: ResourceRule::OutcomeAsDue },
        format!("class and action of {thing}, which is {outcome:?}"),
        (class, action),
        (said.class, said.action),
        place,
    );
    check.that(
        Breach::Resource { kind: thing.kind, rule: ResourceRule::Truthful },
        is_true,
        format!("{outcome:?} is true of {thing}"),
        format!("before: {before}; after: {after}"),
        place,
    );
}

fn totals(receipt: &Receipt) -> Totals {
    let count = |wanted: &[Outcome]| {
        receipt.dispositions.iter().filter(|said| wanted.contains(&said.outcome)).count()
    };
    Totals {
        resources: receipt.dispositions.len(),
        preserved: count(&[
            Outcome::PreservedLive,
            Outcome::PreservedShared,
            Outcome::PreservedUnowned,
        ]),
        reconciled: count(&[Outcome::Reconciled]),
        already_reconciled: count(&[Outcome::AlreadyReconciled]),
        failed: count(&[Outcome::Failed]),
    }
}
