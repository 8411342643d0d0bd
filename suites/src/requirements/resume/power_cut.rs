//! A session lasts through a crash of the whole machine.

use runcert_scenarios::steps::{Recalled, Recovered};

use super::{goes_on, remembers};
use crate::requirements::prelude::*;

pub static AFTER_POWER_CUT: Requirement = Requirement::should(
    "resume.after-power-cut",
    "When all that was not yet synced is lost or torn, the session resumes, knows its finished turns, and runs nothing again.",
    |seen, check| {
        let cut = seen.first::<PowerWasCut>()?.ok_or_else(|| Unjudged::not_due("the power was not cut"))?;
        let recast = |cause: &Breach| match cause {
            Breach::ResumeCrashed | Breach::ResumeHung | Breach::RefusalUnclear => Breach::PowerCutBreaksResume,
            Breach::RanAgain(_) => Breach::PowerCutRepeats,
            _ => Breach::PowerCutLosesTurns,
        };
        check.recast(recast, |check| {
            goes_on(seen, check, cut.line)?;
            for step in seen.probe_steps()? {
                seen.launched_once(step.number, check)?;
            }
            for recalled in seen.all::<Recalled>()?.iter().filter(|one| one.line > cut.line) {
                remembers(seen, check, recalled, recalled.line)?;
            }
            witnessed(earliest_in(&seen.all::<Recovered>()?, cut.line..), "the recovery did not come to its end")
        })
    },
)
.needs(&[Capability::Resume, Capability::State])
.since(2);
