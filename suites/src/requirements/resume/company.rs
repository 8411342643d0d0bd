//! A session stays what it is, whatever goes on beside it.

use runcert_scenarios::steps::{Recalled, Recovering, SecondSession};

use super::memory::{Memory, listed};
use super::owed::Session;
use super::{goes_on, remembers};
use crate::requirements::prelude::*;

pub static SESSIONS_APART: Requirement = Requirement::must(
    "resume.sessions-apart",
    "Two sessions at once, in one project and HOME, each keep their own history and gain none of the other's.",
    |seen, check| {
        let (recoveries, histories) = (seen.all::<Recovering>()?, seen.all::<Recalled>()?);
        each(seen.all::<SecondSession>()?, "no second session was started", |second| {
            let resumed = earliest_in(&recoveries, second.line..).map_or(usize::MAX, |one| one.line);
            let ends = seen.matching(|halt: &Halt| halt.cause == Cause::RunnerEnded)?;
            if let Some(end) = earliest_in(&ends, second.line..resumed) {
                let expected = "both sessions finish their turns";
                check.fail(Breach::SessionDisturbed, expected, &end.message, end.place());
            }
            goes_on(seen, check, second.line)?;
            let mut compared = Vec::new();
            for recalled in histories.iter().filter(|one| one.line > second.line) {
                let session = Session::at(seen, recalled.line)?;
                let (is_first, is_compared) = (session.is_first, !remembers(seen, check, recalled, recalled.line)?.is_empty());
                let others = session.other().turns_at(seen, usize::MAX)?;
                let memory = Memory::of(seen, recalled, &others)?;
                for turn in &others {
                    if let Some(parts) = listed(memory.adopted(turn)) {
                        let (number, kept) = (turn.number, turn.kept.place());
                        let observed = format!("it holds {parts} of the other's turn {number} ({kept})");
                        let expected = "a history of one session";
                        check.fail(Breach::SessionsMixed, expected, observed, recalled.place());
                    }
                }
                compared.extend((is_compared && !others.is_empty()).then_some((is_first, recalled)));
            }
            let has = |first| compared.iter().any(|(is_first, _)| *is_first == first);
            control(has(true) && has(false), "one of the two sessions was not resumed")?;
            witnessed(compared.iter().map(|(_, recalled)| recalled), "no session was resumed")
        })
    },
)
.needs(&[Capability::Resume])
.since(2);

pub static AFTER_FULL_DISK: Requirement = Requirement::must(
    "resume.after-full-disk",
    "Once there is room again, what was finished before the disk filled is still known.",
    |seen, check| {
        let (fills, histories) = (seen.all::<DiskFilled>()?, seen.all::<Recalled>()?);
        let first = fills.first().ok_or_else(|| Unjudged::not_due("the disk was never full"))?;
        goes_on(seen, check, first.line)?;
        let (denials, frees) = (seen.all::<WriteDenied>()?, seen.all::<DiskFreed>()?);
        let mut compared = Vec::new();
        for recalled in &histories {
            let Some(filled) = latest_before(&fills, recalled.line) else { continue };
            let has_room = earliest_in(&frees, filled.line..recalled.line).is_some();
            if has_room && !remembers(seen, check, recalled, filled.line)?.is_empty() {
                compared.extend(latest_before(&denials, recalled.line).map(|_| recalled));
            }
        }
        if denials.is_empty() {
            return Err(Unjudged::not_due("the runner wrote no state while the disk was full"));
        }
        witnessed(compared, "no resume came after a finished turn and a full disk")
    },
)
.needs(&[Capability::Resume, Capability::State])
.since(2);
