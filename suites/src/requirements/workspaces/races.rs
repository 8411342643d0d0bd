//! Commands that ran at the same time.

use runcert_harness::evidence::Evidence;
use runcert_harness::verdict::{Checks, Held, control};
use runcert_scenarios::workspace_lifecycle::contract::{Code, Verb};
use runcert_scenarios::workspace_lifecycle::facts::{Call, Race};

use super::inquiry::Inquiry;

/// Looks at each call of the race of `verb`s. `judge` is told how many succeeded.
fn each_call(
    verb: Verb,
    evidence: &Evidence,
    check: &mut Checks,
    judge: impl Fn(&mut Inquiry, usize),
) -> Held {
    let race = evidence.find::<Race>(|race| race.calls.iter().all(|call| call.verb == verb))?;
    let Race { case, calls, before, after } = &race.fact;
    let winners = calls.iter().filter(|call| call.succeeded()).count();
    for call in calls {
        let mut step = Inquiry { case, call, before, after, evidence, check, place: race.place() };
        if !call.succeeded() {
            step.refused(&[Code::Fence]);
        }
        judge(&mut step, winners);
    }
    control(calls.iter().any(Call::succeeded), format!("no `{verb}` of the race succeeded"))
}

pub fn one_create_wins(evidence: &Evidence, check: &mut Checks) -> Held {
    each_call(Verb::Create, evidence, check, |step, winners| {
        let is_decided = step.that(winners == 1, "one of them succeeds", format!("{winners} did"));
        if is_decided && step.call.succeeded() {
            step.workspace_is_whole();
        }
    })
}

pub fn no_attach_is_lost(evidence: &Evidence, check: &mut Checks) -> Held {
    each_call(Verb::Attach, evidence, check, |step, _| {
        let stored = step.after.record.iter().flat_map(|record| &record.artifacts);
        let times = stored.filter(|stored| step.call.request.artifacts.contains(stored)).count();
        let due = usize::from(step.call.succeeded());
        step.equal("the times that its reference is in the record are", due, times);
    })
}
