//! Each action is planned, approved, carried out and receipted once.

use std::collections::{HashMap, HashSet};

use runcert_scenarios::steps::Recovering;
use serde_json::Value;

use super::prelude::*;
use crate::ledger::Action;

pub static RECEIPTS: Requirement = rule(
    "receipt.one-per-action",
    "Each final observation has one receipt with its action, fingerprint, tool and status; there is at least one, and none is extra.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let actions = ledger.actions();
        for action in &actions {
            let due = action.outcomes.len().min(1);
            check.equal(
                RecordKind::Receipt.broke(RecordRule::Count),
                format_args!("receipts of {action}"),
                due,
                action.receipts.len(),
                &action.first.place,
            );
            if let (Some(outcome), Some(receipt)) =
                (action.outcomes.first(), action.receipts.first())
            {
                for field in ["actionFingerprint", "tool", "status"] {
                    receipt.agrees(check, field, outcome.get(field));
                }
            }
        }
        let any = actions.iter().any(|action| !action.receipts.is_empty());
        check.that(
            RecordKind::Receipt.broke(RecordRule::Exists),
            any,
            "at least one receipt",
            "none",
            ledger.place("agent.db"),
        );
        witnessed(actions.iter().flat_map(|action| &action.receipts), "there is no receipt")
    },
);

pub static APPROVALS: Requirement = rule(
    "approval.lifecycle",
    "Exactly the side-effect actions waited, were decided once by the harness, and ran only if approved.",
    |seen, check| {
        let (ledger, decisions) = (ledger(seen)?, seen.all::<Decision>()?);
        let actions = ledger.actions();
        for action in &actions {
            let place = &action.first.place;
            let own: Vec<bool> = decisions.iter().filter(|one| one.action == action.id).map(|one| one.approved).collect();
            let gated = action.tool.0.has_side_effect();
            check.equal(RecordKind::Observation.broke(RecordRule::Truthful), format_args!("whether {action} waited"), gated, !action.waits.is_empty(), place);
            check.equal(RecordKind::Action.broke(RecordRule::Truthful), format_args!("the harness's decisions on {action}"), usize::from(gated), own.len(), place);
            let approvals = usize::from(own.contains(&true));
            check.equal(RecordKind::Approval.broke(RecordRule::Count), format_args!("approval records of {action}"), approvals, action.approvals.len(), place);
            match own[..] {
                [true] => ran_after_approval(check, action),
                [false] => was_refused(check, &ledger, action),
                _ => {}
            }
        }
        let judged = any_action(&actions)?;
        if decisions.iter().any(|decision| !decision.approved) {
            mapped(&ledger.map.denial, "denial")?;
        }
        Ok(judged)
    },
)
.needs(&[Capability::Ledger, Capability::Start, Capability::Poll, Capability::Approval]);

fn any_action(actions: &[Action]) -> Judged {
    witnessed(actions.iter().map(|action| action.first), "there is no action; see claim.actions")
}

fn ran_after_approval(check: &mut Checks, action: &Action) {
    let (Some(wait), Some(approval)) = (action.waits.first(), action.approvals.first()) else {
        return;
    };
    check.that(
        RecordKind::Approval.broke(RecordRule::InOrder),
        wait.line < approval.line,
        format!("{action} waits, then is approved"),
        "the other way round",
        &approval.place,
    );
    for effect in
        action.audits.iter().chain(&action.outcomes).filter(|effect| effect.line < approval.line)
    {
        check.fail(
            effect.broke(RecordRule::InOrder),
            format!("{action} runs after its approval"),
            "it ran before",
            &effect.place,
        );
    }
}

fn was_refused(check: &mut Checks, ledger: &Ledger, action: &Action) {
    let successes =
        action.outcomes.iter().filter(|outcome| ledger.map.is_success(outcome.text("status")));
    for effect in action.audits.iter().chain(successes) {
        check.fail(
            effect.broke(RecordRule::Absent),
            format!("the denied {action} does not run"),
            effect.shown("recordType"),
            &effect.place,
        );
    }
    if let Some(denial) = &ledger.map.denial {
        let denials = ledger.of_type(denial).filter(|record| record.text("actionId") == action.id);
        check.equal(
            RecordKind::Denial.broke(RecordRule::Count),
            format!("denial records of {action}"),
            1,
            denials.count(),
            &action.first.place,
        );
    }
}

pub static PLANNED: Requirement =
    rule("action.planned", "Each action comes from a recorded plan.", |seen, check| {
        let ledger = ledger(seen)?;
        let plan = mapped(&ledger.map.plan, "plan")?;
        let mut planned_at = HashMap::new();
        for record in ledger.of_type(&plan.record_type) {
            let whole = Value::from_iter(
                record.fields().iter().map(|(name, value)| (&**name, value.clone())),
            );
            let ids = whole.pointer(&plan.action_ids).unwrap_or(&Value::Null);
            for id in ids.as_array().map_or(std::slice::from_ref(ids), Vec::as_slice) {
                if let Some(id) = id.as_str().or(id["actionId"].as_str()) {
                    planned_at.entry(id.to_owned()).or_insert(record.line);
                }
            }
        }
        let actions = ledger.actions();
        for action in actions
            .iter()
            .filter(|action| planned_at.get(action.id).is_none_or(|line| *line > action.first.line))
        {
            check.fail(
                RecordKind::Plan.broke(RecordRule::Exists),
                format!("an earlier plan that names {action}"),
                "none does",
                &action.first.place,
            );
        }
        any_action(&actions)
    });

pub static NO_REPLAY: Requirement =
    rule("action.no-replay", "No side effect runs twice, under any id.", |seen, check| {
        let (ledger, steps) = (recovered_ledger(seen)?, seen.all::<ToolCall>()?);
        let denied = seen.matching(|decision: &Decision| !decision.approved)?;
        for tool in LedgerTool::ALL.into_iter().filter(|tool| tool.0.has_side_effect()) {
            let allowed = |step: &&At<ToolCall>| {
                step.kind == tool.0 && denied.iter().all(|denial| denial.step != step.number)
            };
            let asked = steps.iter().filter(allowed).count();
            for extra in ledger.audits_of(tool).skip(asked) {
                let observed = format!("one more, as action {}", extra.text("actionId"));
                check.fail(
                    Breach::RanAgain(tool.0),
                    format!("{tool} runs {asked} times, as the model asked"),
                    observed,
                    &extra.place,
                );
            }
        }
        let effects = ledger.audits().filter(|(tool, _)| tool.0.has_side_effect());
        let effects = effects.map(|(_, audit)| audit);
        // A launch that failed leaves no audit, and a crash may come before one is written.
        let mut starts =
            seen.probe_steps()?.into_iter().filter(|step| step.kind == ToolKind::Start);
        if starts.next().is_none() || seen.has::<Recovering>() {
            return witnessed_if_due(effects, "no side effect was carried out and audited");
        }
        witnessed(effects, "there is no audit; see audit.identity")
    });

/// The lines of the conversation that hold the model's final answer.
pub(super) fn final_messages<'a>(
    seen: &Evidence,
    ledger: &'a Ledger,
) -> Result<Vec<&'a Record>, Unjudged> {
    let live = seen.all::<Answer>()?.into_iter().find_map(|answer| answer.fact.text);
    // The last line of the script's answer is unique, and plain enough to be kept as it is.
    let scripted = seen.one::<Seeded>()?.fact.answer.lines().last().map(str::to_owned);
    let answer = Value::from(live.or(scripted).unwrap_or_default().trim()).to_string();
    // As it stands inside a JSON string, at whatever depth.
    let answer = &answer[1..answer.len() - 1];
    let holds_answer = |message: &&Record| {
        message.fields().iter().any(|(_, value)| value.to_string().contains(answer))
    };
    Ok(ledger.messages.iter().filter(holds_answer).collect())
}

pub static FINAL_ONCE: Requirement = rule(
    "final.once",
    "There is one completion, one final-answer audit and one final message, and no duplicate action or message.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let (db, finals) = (ledger.place("agent.db"), final_messages(seen, &ledger)?);
        for record_type in [&ledger.map.completion, &ledger.map.final_answer].into_iter().flatten()
        {
            check.equal(
                RecordKind::Completion.broke(RecordRule::Count),
                format!("records of type {record_type}"),
                1,
                ledger.of_type(record_type).count(),
                &db,
            );
        }
        check.equal(
            RecordKind::Message.broke(RecordRule::Count),
            "final messages",
            1,
            finals.len(),
            ledger.place("conversations"),
        );
        for finished in ledger.tasks.last().into_iter().chain(&ledger.state) {
            finished.is(check, "status", "completed");
            finished.is(check, "phase", "completed");
        }
        for action in ledger.actions() {
            if let Some(again) = action.outcomes.get(1) {
                check.fail(
                    RecordKind::Observation.broke(RecordRule::Count),
                    format!("one final observation of {action}"),
                    action.outcomes.len(),
                    &again.place,
                );
            }
        }
        let mut known = HashSet::new();
        for message in ledger.messages.iter().filter(|message| !known.insert(message.fields())) {
            check.fail(
                RecordKind::Message.broke(RecordRule::Count),
                "each message once",
                "this one repeats an earlier one",
                &message.place,
            );
        }
        mapped(&ledger.map.completion, "completion")?;
        mapped(&ledger.map.final_answer, "final_answer")?;
        witnessed(finals, "there is no final message")
    },
);
