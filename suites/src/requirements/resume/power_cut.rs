//! A session lasts through a crash of the whole machine.

use runcert_harness::verdict::Diagnosis;
use runcert_scenarios::steps::{Recalled, Recovered, SessionKept};

use super::{goes_on, remembers};
use crate::requirements::prelude::*;

pub static AFTER_POWER_CUT: Requirement = Requirement::should(
    "resume.after-power-cut",
    "When all that was not yet synced is lost or torn, the session resumes, knows its finished turns, and runs nothing again.",
    |seen, check| {
        let cut = seen.first::<PowerWasCut>()?.ok_or_else(|| Unjudged::not_due("the power was not cut"))?;
        let witness = comes_through(seen, check, cut.line)?;
        // Even a runner that syncs nothing comes through while there is no turn to lose.
        match latest_before(&seen.all::<SessionKept>()?, cut.line) {
            Some(_) => Ok(witness),
            None => Err(Unjudged::not_due("no turn had finished when the power was cut")),
        }
    },
)
.needs(&[Capability::Resume, Capability::State])
.since(2);

/// What a power cut would be blamed for, of that which goes wrong in a recovery from a mere kill.
pub fn wrong_without_a_cut(killed: &Evidence) -> Vec<Diagnosis> {
    let control =
        Requirement::should(AFTER_POWER_CUT.id, AFTER_POWER_CUT.sentence, |seen, check| {
            comes_through(seen, check, 0)
        });
    control.judge(killed).failures().iter().map(|failure| failure.cause.diagnosis()).collect()
}

fn comes_through(seen: &Evidence, check: &mut Checks, from: usize) -> Judged {
    let recast = |cause: &Breach| match cause {
        Breach::ResumeCrashed | Breach::ResumeHung | Breach::RefusalUnclear => {
            Breach::PowerCutBreaksResume
        }
        Breach::RanAgain(_) => Breach::PowerCutRepeats,
        _ => Breach::PowerCutLosesTurns,
    };
    check.recast(recast, |check| {
        goes_on(seen, check, from)?;
        for step in seen.probe_steps()? {
            seen.launched_once(step.number, check)?;
        }
        for recalled in seen.all::<Recalled>()?.iter().filter(|one| one.line > from) {
            remembers(seen, check, recalled, recalled.line)?;
        }
        witnessed(
            earliest_in(&seen.all::<Recovered>()?, from..),
            "the recovery did not come to its end",
        )
    })
}
