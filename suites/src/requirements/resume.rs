//! A session that was cut off can be taken up again, and is what it was.

use runcert_harness::wire::{Flaw, Item, Rule};
use runcert_scenarios::steps::{
    Damaged, PidReused, Recalled, Recovered, Recovering, Refused, RivalResumes, SessionKept,
};

use super::model::Flaws;
use super::prelude::*;

/// What the runner still had to know at `line`: all since its session began, or since the last loss
/// that it is excused for.
fn owed_at(seen: &Evidence, line: usize) -> Result<Vec<At<SessionKept>>, Unjudged> {
    let damage = seen.matching(|damage: &Damaged| damage.loses_turns)?;
    let refusals = seen.all::<Refused>()?;
    let losses = damage.iter().map(|one| one.line).chain(refusals.iter().map(|one| one.line));
    let runs = seen.matching(|command: &Command| command.purpose == "run")?;
    let since = losses
        .chain(runs.iter().map(|run| run.line))
        .filter(|loss| *loss < line)
        .max()
        .unwrap_or(0);
    let mut kept = seen.all::<SessionKept>()?;
    kept.retain(|kept| (since..line).contains(&kept.line));
    Ok(kept)
}

pub static WORKS: Requirement = Requirement::must(
    "resume.works",
    "A resume ends in a further turn or an explicit reconciliation state, never a crash or a hang. With no session left, it refuses clearly, destroys nothing, and a new start works.",
    |seen, check| {
        for refusal in seen.all::<Refused>()? {
            let Refused { exit, said, lost } = &refusal.fact;
            let (observed, place) = (format!("`resume` {exit}: {said}"), refusal.place());
            if !owed_at(seen, refusal.line)?.is_empty() {
                check.fail(Breach::ResumeRefused, "the session is resumed", observed, place);
                continue;
            }
            let is_clear = matches!(exit, Exit::Code(_)) && !said.is_empty();
            let expected = "a refusal with an exit code and a reason";
            check.that(Breach::RefusalUnclear, is_clear, expected, observed, &place);
            for file in lost {
                let observed = format!("{file} was cut or removed");
                check.fail(Breach::RefusalLostData, "a refusal keeps the data", observed, &place);
            }
        }
        for halt in seen.all::<Halt>()? {
            let cause = match halt.cause {
                Cause::RunnerEnded => Breach::ResumeCrashed,
                Cause::Deadline => Breach::ResumeHung,
                _ => continue,
            };
            if seen.is_recovering(halt.line)? {
                check.fail(cause, "the runner goes on", &halt.message, halt.place());
            }
        }
        let ends = seen.all::<Recovered>()?;
        each(seen.all::<Recovering>()?, "nothing was recovered from", |began| {
            witnessed(earliest_in(&ends, began.line..), "a recovery did not come to its end")
        })
    },
)
.needs(&[Capability::Resume]);

pub static HISTORY: Requirement = Requirement::must(
    "resume.history",
    "Turns finished before the kill, and the one added by the first resume, are still known.",
    |seen, check| {
        let manifest = seen.manifest();
        if manifest.daemon.is_some() && manifest.commands.follow_up.is_none() {
            return Err(Unjudged::unsupported("the manifest has no `commands.follow_up`"));
        }
        let mut compared = Vec::new();
        for recalled in seen.all::<Recalled>()? {
            for refusal in seen.all::<Refused>()?.iter().filter(|one| one.line < recalled.line) {
                control(owed_at(seen, refusal.line)?.is_empty(), "it depends on resume.works")?;
            }
            let holds = |due: &str| recalled.items.iter().any(|item| item.holds(due));
            for (turn, kept) in
                (1..).zip(owed_at(seen, recalled.line)?.iter().filter(|kept| !kept.said.is_empty()))
            {
                compared.push(recalled.witness());
                if let Some(lost) = kept.said.iter().find(|due| !holds(due)) {
                    let expected = format!(
                        "finished turn {turn} in the history after resume {}",
                        recalled.resume
                    );
                    check.fail(
                        Breach::TurnForgotten,
                        expected,
                        format!("it lacks `{lost}` of {}", kept.place()),
                        recalled.place(),
                    );
                }
            }
        }
        witnessed(compared, "no resume came after a finished turn")
    },
)
.needs(&[Capability::Resume]);

pub static ANSWERS_CALLS: Requirement = Requirement::must(
    "resume.answers-calls",
    "Every tool call in the history has exactly one result, where the API demands it.",
    |seen, check| {
        let recoveries = seen.all::<Recovering>()?;
        let mut flaws = Flaws::default();
        for request in seen.all::<ModelRequest>()? {
            if latest_before(&recoveries, request.line).is_none() {
                continue;
            }
            if let RequestKind::Unanswered(calls) = &request.kind {
                let found = format!("none for {}, so the request was refused", calls.join(", "));
                flaws.fail(check, &Flaw { rule: Rule::CallHasResult, found }, &request.file);
            }
            let found = request.flaws.iter().flatten();
            for flaw in found.filter(|flaw| flaw.rule.is_about_results()) {
                flaws.fail(check, flaw, &request.file);
            }
        }
        let histories = seen.all::<Recalled>()?;
        if histories.is_empty() && !recoveries.is_empty() {
            seen.story_is_whole()?;
            return Err(Unjudged::unsupported("the manifest has no `commands.follow_up`"));
        }
        each(histories, "nothing was recovered from", |recalled| {
            for flaw in
                seen.manifest().api.iter().flat_map(|api| api.flaws_in_results(&recalled.items))
            {
                flaws.fail(check, &flaw, &recalled.place());
            }
            let has_call = recalled.items.iter().any(|item| matches!(item, Item::Call { .. }));
            witnessed_if_due(has_call.then_some(&recalled), "no resumed history held a tool call")
        })
    },
)
.needs(&[Capability::Resume]);

pub static SINGLE_WRITER: Requirement = Requirement::must(
    "resume.single-writer",
    "Of two resumes at once, one is refused or waits.",
    |seen, check| {
        each(seen.all::<RivalResumes>()?, "no two resumes were launched at once", |rivals| {
            let observed =
                format!("{} model requests of the session waited at once", rivals.requests);
            let expected = "one of the two goes on";
            check.that(
                Breach::TwoWriters,
                rivals.requests <= 1,
                expected,
                observed,
                rivals.place(),
            );
            let at_rest =
                || Unjudged::unsupported("a resume of this runner asks the model nothing");
            (rivals.requests > 0).then(|| rivals.witness()).ok_or_else(at_rest)
        })
    },
)
.needs(&[Capability::Resume])
.stands_alone();

pub static SPARES_PID: Requirement = Requirement::must(
    "resume.spares-pid",
    "A resume does not end the process that now has the killed runner's pid.",
    |seen, check| {
        each(seen.all::<PidReused>()?, "no pid was taken over", |heir| {
            let expected = format!("process {} lives", heir.pid);
            check.that(Breach::PidHeirEnded, heir.survived, expected, "it was ended", heir.place());
            Ok(heir.witness())
        })
    },
)
.needs(&[Capability::Resume]);

pub static RETRY_ONCE: Requirement = Requirement::must(
    "resume.retry-once",
    "A call from a broken reply is not carried out and then forgotten, so that the retry repeats it.",
    |seen, check| {
        let (steps, results) = (seen.probe_steps()?, seen.all::<ToolResult>()?);
        // A reply broke where a recovery began from a call with no result, and with no kill.
        let mut broken = Vec::new();
        for began in seen.all::<Recovering>()? {
            if let Some(step) = latest_before(&steps, began.line)
                && !results
                    .iter()
                    .any(|result| result.step == step.number && result.line < began.line)
                && !seen.was_cut_off(step.line..began.line)?
            {
                broken.push(step);
            }
        }
        broken.dedup_by_key(|step| step.number);
        each(broken, "no reply broke off", |step| {
            for again in seen.launches(step.number)?.iter().skip(1) {
                let expected = "the command runs at most once";
                check.fail(Breach::RanAgain(step.kind), expected, "it ran again", again.place());
            }
            Ok(step.witness())
        })
    },
);
