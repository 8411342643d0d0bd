//! Cancels and answers, held against what they really did to the run.

use runcert_harness::provider::retained::api::OperationStatus::{Accepted, Conflict, Replayed};
use runcert_harness::verdict::{Breach, Place};
use runcert_probe::lines::ECHO;
use runcert_scenarios::retained_run::facts::ProofSearch;

use super::prelude::*;

pub static CANCEL_IDEMPOTENT: Requirement = must(
    "cancel.idempotent",
    "An operation id is `accepted` once, then `replayed`, and is a `conflict` with another request.",
    |evidence, check| {
        let mut accepted: Vec<(String, Cancelled)> = Vec::new();
        let cancels = calls(evidence, |call| matches!(call.due(), ExpectedReply::CancelRepeat(_)))?;
        for call in &cancels {
            let &ExpectedReply::CancelRepeat(due) = call.due() else { continue };
            let Cancel { operation, .. } = call.request()?;
            if due == Conflict {
                call.never_calls(check, EFFECTS);
            } else {
                call.same(
                    check,
                    "cancels that had an effect",
                    1,
                    call.run(&operation.control_ref)?.cancels,
                );
            }
            let Some(reply) = call.reply::<Cancel>(check) else { continue };
            call.same(check, "the status", due, reply.status);
            match accepted.iter().find(|(id, _)| *id == operation.operation_id) {
                Some((_, first)) if due == Replayed => {
                    let (first, again) =
                        ((first.effect, &first.proof_digest), (reply.effect, reply.proof_digest));
                    call.same(check, "the effect and proof digest", first, again);
                }
                _ if due == Accepted => accepted.push((operation.operation_id, reply)),
                _ => {}
            }
        }
        any_call(cancels)
    },
);

pub static CANCEL_HONEST: Requirement = must(
    "cancel.honest",
    "A rejection and an ended run are passed on; with no acknowledgement by the deadline a cancel is \
     `unknown` and `cancel_requested`; the provider's proof is stored by digest only; `cancelled` and \
     `not_live` are claimed only when true.",
    |evidence, check| {
        let cancels = calls(evidence, |call| matches!(call.due(), ExpectedReply::CancelTruth(..)))?;
        for call in &cancels {
            let &ExpectedReply::CancelTruth(status, effect) = call.due() else { continue };
            let run = call.run(&call.request::<Cancel>()?.operation.control_ref)?;
            call.never_calls(check, &[DESTROY]);
            let Some(reply) = call.reply::<Cancel>(check) else { continue };
            call.same(
                check,
                "the status and effect",
                (status, effect),
                (reply.status, reply.effect),
            );
            if matches!(reply.effect, Effect::Cancelled | Effect::NotLive) && run.process.alive {
                call.fail(
                    check,
                    VerbRule::Clause("no process behind the claim"),
                    format!("no process behind the claim {}", json!(reply.effect)),
                    "it is alive",
                );
            }
            call.same(
                check,
                "the proof's digest",
                run.proof.as_deref().map(digest),
                reply.proof_digest,
            );
            if status == Accepted {
                call.same(check, "cancels that had an effect", 1, run.cancels);
            }
        }
        control(evidence.has::<ProofSearch>(), "the proof was not searched for")?;
        for search in evidence.all::<ProofSearch>()? {
            for found in &search.proof.hits {
                let name = found.path.file_name().unwrap_or_default().display();
                check.fail(
                    Breach::Leak {
                        secret: "the provider's proof".to_owned(),
                        place: Place::VerbData,
                    },
                    "the provider's proof in no file",
                    format!("it is in {name}"),
                    search.place(),
                );
            }
            control(
                search.proof.unread.is_empty(),
                "some of the runner's files could not be searched",
            )?;
            check.that(
                cancels[0].broke(VerbRule::Clause("the proof's digest in a file")),
                !search.digest.hits.is_empty(),
                "the proof's digest in a file",
                "it is in none",
                search.place(),
            );
        }
        any_call(cancels)
    },
);

pub static INTERACTION: Requirement = must(
    "interaction.acknowledged",
    "An answer to the run's question is delivered once, and is reported as accepted only when the \
     provider has acknowledged it.",
    |evidence, check| {
        let answers = calls(evidence, |call| matches!(call.due(), ExpectedReply::Answer { .. }))?;
        for call in &answers {
            let ExpectedReply::Answer { status, delivered } = call.due() else { continue };
            let run = call.run(&call.request::<Answer>()?.operation.control_ref)?;
            call.same(check, "what was written to the process", delivered, &run.answers);
            if *status == Replayed {
                call.same(
                    check,
                    "the process's replies to it",
                    1,
                    run.process.output.matches(ECHO).count(),
                );
            }
            if let Some(reply) = call.reply::<Answer>(check) {
                call.same(check, "the status", status, reply.status);
            }
        }
        any_call(answers)
    },
);
