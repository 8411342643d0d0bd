//! Coming back to a run: by a replay of its start, or by a recovery.

use std::collections::BTreeSet;

use runcert_harness::provider::ProviderCall;
use runcert_harness::provider::retained::{NAME, RunState};

use super::prelude::*;

pub static REPLAY: Requirement = must(
    "admission.replay",
    "After a kill at any phase or a lost reply there is one environment and one dispatch; a replay needs \
     the original material, and changed material is refused; a start in an existing environment checks its key.",
    |evidence, check| {
        let replayed = calls(evidence, |call| {
            *call.due() == ExpectedReply::SameRun && call.mode == Some(Mode::Headless)
        })?;
        replays(evidence, check, Mode::Headless)?;
        provider_was_called(evidence)?;
        any_call(replayed)
    },
);

pub static RECOVER: Requirement = must(
    "recover.outcome",
    "A recovery says `recovered` only on an exact match, `not_found` when the environment is gone, and \
     otherwise `unverifiable`; it never starts or destroys anything.",
    |evidence, check| {
        let recovered = calls(evidence, |call| {
            matches!(call.due(), ExpectedReply::Recovery(_)) && call.mode == Some(Mode::Headless)
        })?;
        recoveries(evidence, check, Mode::Headless)?;
        any_call(recovered)
    },
);

pub(super) fn provider_was_called(evidence: &Evidence) -> Held {
    control(evidence.has::<ProviderCall>(), "the runner never called the provider")
}

pub(super) fn replays(evidence: &Evidence, check: &mut Checks, mode: Mode) -> Held {
    for call in all_calls(evidence)?.iter().filter(|call| call.mode == Some(mode)) {
        match call.due() {
            ExpectedReply::SameRun | ExpectedReply::Joins => is_sole_run(evidence, check, call)?,
            ExpectedReply::MaterialRefused => call.refuses(check, Code::MaterialChanged),
            ExpectedReply::KeyRefused => call.refuses(check, Code::EnvironmentMismatch),
            // What a start that got no answer has made is what its replay will find.
            ExpectedReply::Unsettled => call.never_calls(check, &[DESTROY, CANCEL]),
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn recoveries(evidence: &Evidence, check: &mut Checks, mode: Mode) -> Held {
    for call in all_calls(evidence)?.iter().filter(|call| call.mode == Some(mode)) {
        let ExpectedReply::Recovery(due) = call.due() else { continue };
        call.never_calls(check, EFFECTS);
        let runs = runs_of(evidence, call)?;
        // A run that was lost or doubled earlier is the replay's fault, and cannot be recovered.
        let matching = match (due, &runs[..]) {
            (Outcome::Recovered, [run]) => Some(reference_to(run)),
            (Outcome::Recovered, _) => {
                return Err(Unjudged::because("there was not exactly one run to recover"));
            }
            _ => None,
        };
        if let Some(Recovery { outcome, control_ref }) = call.reply::<Turn>(check) {
            call.same(
                check,
                "the outcome and control reference",
                (due, matching),
                (outcome, control_ref),
            );
        }
    }
    Ok(())
}

fn is_sole_run(evidence: &Evidence, check: &mut Checks, call: &Call) -> Held {
    let start: Start = call.request()?;
    let under_key = calls(evidence, |other| {
        other.asked.request["idempotencyKey"] == start.turn.idempotency_key
    })?;
    let created =
        under_key.iter().filter(|other| other.case.line <= call.case.line).flat_map(|other| {
            other.case.after.environments.iter().skip(other.case.before.environments.len())
        });
    let created: BTreeSet<&String> = created.map(|environment| &environment.id).collect();
    let runs = runs_of(evidence, call)?;
    call.same(check, "environments created", 1, created.len());
    call.same(check, "processes dispatched", 1, runs.len());
    call.never_calls(check, &[DESTROY, CANCEL]);

    let (Some(reply), [run]) = (call.reply::<Start>(check), &runs[..]) else { return Ok(()) };
    call.same(check, "the control reference", reference_to(run), reply.control_ref);
    call.same(check, "the process is alive", true, run.process.alive);
    let Dispatch { mode, prompt, profile, .. } = &run.dispatch;
    call.same(
        check,
        "what was dispatched",
        (start.mode, start.prompt, start.profile),
        (mode, prompt, profile),
    );
    for environment in
        call.case.after.environments.iter().filter(|found| found.id == run.environment_id)
    {
        let Create { idempotency_key, env, secrets, provider_options } = &environment.created_from;
        let original =
            (&start.turn.idempotency_key, &start.env, &start.secrets, &start.provider_options);
        call.same(
            check,
            "what the environment was made from",
            original,
            (idempotency_key, env, secrets, provider_options),
        );
    }
    Ok(())
}

/// The processes that were started while a verb ran for this call's turn, whatever their ids.
pub(super) fn runs_of<'a>(
    evidence: &Evidence,
    call: &'a Call,
) -> Result<Vec<&'a RunState>, Unjudged> {
    let turn_of = |call: &Call| Turn::deserialize(&call.asked.request).ok();
    let starts = calls(evidence, |other| other.is::<Start>() && turn_of(other) == turn_of(call))?;
    let is_of_turn = |run: &&RunState| {
        starts
            .iter()
            .flat_map(|start| start.new_runs())
            .any(|new| new.incarnation == run.incarnation)
    };
    Ok(call.case.after.runs.iter().filter(is_of_turn).collect())
}

pub(super) fn reference_to(run: &RunState) -> ControlRef {
    ControlRef {
        provider: NAME.into(),
        environment_id: run.environment_id.clone(),
        ids: run.dispatch.ids.clone(),
    }
}
