use runcert_harness::evidence::sha256_hex;
use runcert_harness::leak::{Needle, Scanner, TreeReport};
use runcert_harness::provider::retained::api::OperationStatus::{
    Accepted, AlreadyTerminal, Rejected, Unknown,
};

use super::facts::ProofSearch;
use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "cancel-outcomes",
    "The provider accepts a cancel, rejects it, finds the run over, fails, stalls, and acknowledges for another session.",
    |stage| play(stage, story),
);

const UNKNOWN: ExpectedReply = ExpectedReply::CancelTruth(Unknown, Effect::CancelRequested);
const OVER: ExpectedReply = ExpectedReply::CancelTruth(AlreadyTerminal, Effect::NotLive);

fn story(rig: &mut Rig) -> Story {
    let takes = [
        ("a cancel that stops the run", OnCancel::Stops, Accepted, Effect::Cancelled),
        (
            "a cancel that is accepted while the run goes on",
            OnCancel::Lingers,
            Accepted,
            Effect::CancelRequested,
        ),
        ("a cancel that is rejected", OnCancel::Rejects, Rejected, Effect::None),
    ];
    for (label, on_cancel, status, effect) in takes {
        let (_, run) = rig.fresh_run(Mode::Headless)?;
        rig.at(&run, |run| run.on_cancel = on_cancel)?;
        rig.ask(label, &rig.cancel(&run), ExpectedReply::CancelTruth(status, effect))?;
        if let Some(proof) = rig.at(&run, |run| run.snapshot().proof)? {
            let (proof, digest) = (search(rig, &proof), search(rig, &sha256_hex(proof.as_bytes())));
            rig.stage.coordinator.record(&ProofSearch { proof, digest });
        }
    }

    let (_, run) = rig.fresh_run(Mode::Headless)?;
    rig.finish(&run, RunStatus::Completed)?;
    rig.ask("a cancel of a run that has ended", &rig.cancel(&run), OVER)?;
    rig.destroy(&run)?;
    rig.ask("a cancel once the environment is gone", &rig.cancel(&run), OVER)?;

    let (_, run) = rig.fresh_run(Mode::Headless)?;
    for (what, fault) in failures() {
        rig.ask_despite(
            Rule::always(CANCEL, fault),
            &format!("a cancel that meets {what}"),
            &rig.cancel(&run),
            UNKNOWN,
        )?;
    }
    for member in ["sessionId", "executionId", "operationId"] {
        let cancel = rig.cancel(&run);
        let mut acknowledgement = json!({
            "operationId": cancel.operation.operation_id,
            "sessionId": run.ids.session_id, "executionId": run.ids.execution_id,
            "status": Accepted, "effect": Effect::Cancelled, "proof": "for something else",
        });
        acknowledgement[member] = json!("another");
        let label = format!("a cancel that is acknowledged with another {member}");
        rig.ask_despite(
            Rule::always(CANCEL, Fault::Instead(200, acknowledgement)),
            &label,
            &cancel,
            UNKNOWN,
        )?;
    }

    // Last, and never healed: the call may reach the provider after the runner has given up.
    let mut cancel = rig.cancel(&run);
    cancel.operation.deadline_ms = rig.brief_ms();
    rig.provider.inject(Rule::always(CANCEL, Fault::Stall));
    rig.ask("a cancel that is never answered", &cancel, UNKNOWN).map(drop)
}

fn search(rig: &Rig, text: &str) -> TreeReport {
    rig.stage.watch.disk.search(&Scanner::new(&[Needle::secret("the text", text)]))
}
