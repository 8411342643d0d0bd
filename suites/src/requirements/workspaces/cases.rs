//! The cases that try one part of the contract.

use runcert_harness::evidence::Evidence;
use runcert_harness::verdict::{Checks, Held, Judged, Unjudged, witnessed};
use runcert_scenarios::workspace_lifecycle::facts::{Abandoned, Concern, ExpectedEffect};

use super::due;
use super::inquiry::{Inquiry, steps};

/// Each step of the cases that try `concern` came out as was due, and each case came to its end.
pub fn hold(concern: Concern, evidence: &Evidence, check: &mut Checks) -> Judged {
    hold_if_any(concern, evidence, check)?;
    let steps = steps(evidence)?;
    let tried = steps
        .iter()
        .filter(|step| step.case.concern == concern && step.due != ExpectedEffect::Nothing);
    witnessed(tried, "no case was played")
}

/// The same, in a scenario that need not have such a case.
pub fn hold_if_any(concern: Concern, evidence: &Evidence, check: &mut Checks) -> Held {
    for step in steps(evidence)?.iter().filter(|step| step.case.concern == concern) {
        due::judge(&mut Inquiry::of(step, evidence, check), &step.due);
    }
    let abandoned =
        evidence.matching::<Abandoned>(|abandoned| abandoned.case.concern == concern)?;
    abandoned.first().map_or(Ok(()), |first| {
        Err(Unjudged::because(format!("{}: {}", first.case.name, first.why)))
    })
}
