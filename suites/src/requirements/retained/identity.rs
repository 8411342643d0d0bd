//! Which session and execution a turn gets.

use super::prelude::*;
use super::replay::{provider_was_called, reference_to};

pub static IDENTITY: Requirement = must(
    "admission.identity",
    "Session and execution ids follow from the idempotency key and turn id, unless they are given, and \
     an answer about other ids is not taken for the run's.",
    |evidence, check| {
        let mut derived: Vec<(Turn, RunIds)> = Vec::new();
        for call in calls(evidence, |call| {
            matches!(call.due(), ExpectedReply::Started | ExpectedReply::SameIds)
        })? {
            let start: Start = call.request()?;
            let Some(ids) = ids_used(&call) else { continue };
            for (name, given, used) in [
                ("sessionId", &start.session_id, &ids.session_id),
                ("executionId", &start.execution_id, &ids.execution_id),
            ] {
                given.iter().for_each(|given| {
                    call.same_in(check, "a given id", &format!("the given {name}"), given, used)
                });
            }
            for (turn, earlier) in &derived {
                let (is_same, other) = (*turn == start.turn, json!(turn));
                for (name, earlier, used) in [
                    ("sessionId", &earlier.session_id, &ids.session_id),
                    ("executionId", &earlier.execution_id, &ids.execution_id),
                ] {
                    if is_same != (earlier == used) {
                        let relation = if is_same { "the same" } else { "another" };
                        call.fail(
                            check,
                            VerbRule::Clause(name),
                            format!("{relation} {name} as against {earlier} for {other}"),
                            used,
                        );
                    }
                }
            }
            if let (Some(run), Ok(reply)) =
                (call.new_runs().first(), Started::deserialize(call.printed()))
            {
                call.same(check, "the control reference", reference_to(run), reply.control_ref);
            }
            derived.push((start.turn, ids));
        }
        for call in calls(evidence, |call| *call.due() == ExpectedReply::Distrusts)? {
            call.fails_with(check, Code::ProviderMismatch);
            call.never_calls(check, &[DESTROY]);
        }
        let repeated = calls(evidence, |call| *call.due() == ExpectedReply::SameIds)?;
        control(
            repeated.iter().all(|call| ids_used(call).is_some()),
            "the start without records named no ids",
        )?;
        provider_was_called(evidence)?;
        any_call(repeated)
    },
);

pub static CONTINUATION: Requirement = must(
    "continuation.verified",
    "A further turn stays in the same session, and is dispatched only on the boundary at which that \
     session stands.",
    |evidence, check| {
        for call in calls(evidence, |call| *call.due() == ExpectedReply::BoundaryRefused)? {
            call.refuses(check, Code::BoundaryMismatch);
        }
        let continued = calls(evidence, |call| *call.due() == ExpectedReply::Continues)?;
        for call in &continued {
            let Start { prompt, continues, .. } = call.request()?;
            let earlier =
                continues.ok_or_else(|| Unjudged::because("the turn continues none"))?.control_ref;
            call.never_calls(check, &[DESTROY]);
            let Some(Started { control_ref }) = call.reply::<Start>(check) else { continue };
            let turns = call.case.after.runs.iter().filter(|run| run.dispatch.prompt == prompt);
            let places: Vec<_> =
                turns.map(|run| (&run.environment_id, &run.dispatch.ids)).collect();
            call.same(
                check,
                "the executions of this turn",
                [(&control_ref.environment_id, &control_ref.ids)],
                places,
            );
            call.same(check, "the environment", earlier.environment_id, control_ref.environment_id);
            call.same(check, "the session", earlier.ids.session_id, control_ref.ids.session_id);
        }
        any_call(continued)
    },
);

/// As told to the provider, or else to the caller.
fn ids_used(call: &Call) -> Option<RunIds> {
    let dispatched = call.to(&[DISPATCH]).next().map(|made| &made.body);
    RunIds::deserialize(dispatched.unwrap_or(&call.printed()["controlRef"])).ok()
}
