//! A session that was cut off can be taken up again, and is what it was.

mod company;
mod memory;
mod owed;
mod power_cut;

use runcert_harness::manifest::Door;
use runcert_harness::wire::{Flaw, Item, Rule};
use runcert_scenarios::steps::{
    Damaged, Grown, MEGABYTE, NotGrown, Outcome, PidReused, Recalled, Recovered, Recovering,
    Refused, RivalResumes, SessionKept, StepEnded, Weighed,
};

pub use self::company::{AFTER_FULL_DISK, SESSIONS_APART};
use self::memory::Memory;
use self::owed::Part;
pub(super) use self::owed::Session;
pub use self::power_cut::{AFTER_POWER_CUT, wrong_without_a_cut};
use super::model::Flaws;
use super::prelude::*;
use super::sequels::Sequels;

pub static WORKS: Requirement = Requirement::must(
    "resume.works",
    "A resume ends in a further turn, an explicit reconciliation state or, with no session left, a clear refusal; never in a crash or a hang.",
    |seen, check| {
        goes_on(seen, check, 0)?;
        owns_up_to_losses(seen, check)?;
        grew_as_asked(seen)?;
        let ends = seen.all::<Recovered>()?;
        let is_unoffered = |ended: &StepEnded| {
            matches!(ended.outcome, Outcome::Halted(Halt { cause: Cause::NotOffered, .. }))
        };
        if !seen.matching(is_unoffered)?.is_empty() {
            return Err(Unjudged::unsupported("the runner offers no resume through this door"));
        }
        each(seen.all::<Recovering>()?, "nothing was recovered from", |began| {
            witnessed(earliest_in(&ends, began.line..), "a recovery did not come to its end")
        })
    },
)
.needs(&[Capability::Resume]);

pub static REFUSAL: Requirement = Requirement::must(
    "resume.refusal",
    "With no session left, a resume is refused with an exit code and a reason, destroys nothing, and a new start works.",
    |seen, check| {
        owns_up_to_losses(seen, check)?;
        let finished = seen.matching(|kept: &SessionKept| !kept.said.is_empty())?;
        each(seen.all::<Refused>()?, "no resume was refused", |refusal| {
            if is_kept(seen, refusal.line)? {
                return Err(Unjudged::not_due("a session was left"));
            }
            is_clear(check, &refusal);
            let started_anew = earliest_in(&finished, refusal.line..).is_some();
            seen.came_about(started_anew, "no new session finished a turn").and(Ok(refusal.witness()))
        })
    },
)
.needs(&[Capability::Resume])
.since(2);

fn told(Refused { exit, said, is_reply, .. }: &Refused) -> String {
    if *is_reply {
        return format!("the editor got the error {said}");
    }
    format!("`resume` {exit}: {}", if said.is_empty() { "it printed nothing" } else { said })
}

fn is_clear(check: &mut Checks, refusal: &At<Refused>) {
    let (Refused { exit, said, lost, .. }, place) = (&refusal.fact, refusal.place());
    let is_clear = matches!(exit, Exit::Code(_)) && !said.is_empty();
    let expected = "a refusal with an exit code and a reason";
    check.that(Breach::RefusalUnclear, is_clear, expected, told(refusal), &place);
    for file in lost {
        let observed = format!("{file} was cut or removed");
        check.fail(Breach::RefusalLostData, "a refusal keeps the data", observed, &place);
    }
}

/// Whether a session was there to be resumed at `line`.
fn is_kept(seen: &Evidence, line: usize) -> Result<bool, Unjudged> {
    Ok(!Session::at(seen, line)?.kept_at(seen, line)?.is_empty())
}

/// Finds each resume after the line `from` that crashed, hung or was wrongly refused.
fn goes_on(seen: &Evidence, check: &mut Checks, from: usize) -> Held {
    for refusal in seen.all::<Refused>()?.iter().filter(|refusal| refusal.line > from) {
        if is_kept(seen, refusal.line)? {
            let expected = format!("the session is resumed{}", circumstances(seen, refusal.line)?);
            check.fail(Breach::ResumeRefused, expected, told(refusal), refusal.place());
        } else {
            is_clear(check, refusal);
        }
    }
    for halt in seen.all::<Halt>()?.iter().filter(|halt| halt.line > from) {
        let cause = match halt.cause {
            Cause::RunnerEnded => Breach::ResumeCrashed,
            Cause::Deadline => Breach::ResumeHung,
            _ => continue,
        };
        if seen.is_recovering(halt.line)? {
            let expected = format!("the runner goes on{}", circumstances(seen, halt.line)?);
            check.fail(cause, expected, &halt.message, halt.place());
        }
    }
    Ok(())
}

/// Once the files of its finished turns are gone, a resume must be refused or still know them.
fn owns_up_to_losses(seen: &Evidence, check: &mut Checks) -> Held {
    // At a terminal, the user sees that the conversation is blank.
    if seen.manifest().driver == Door::Terminal {
        return Ok(());
    }
    let (histories, refusals) = (seen.all::<Recalled>()?, seen.all::<Refused>()?);
    let runs = seen.matching(|command: &Command| command.purpose == "run")?;
    for damage in seen.matching(|damage: &Damaged| damage.loses_turns)? {
        let Some(recalled) = earliest_in(&histories, damage.line..) else { continue };
        let between = damage.line..recalled.line;
        let is_new = earliest_in(&refusals, between.clone()).is_some()
            || earliest_in(&runs, between).is_some();
        let turns = Session::at(seen, recalled.line)?.turns_at(seen, damage.line)?;
        if !is_new && !turns.is_empty() && Memory::of(seen, recalled, &turns)?.is_blank() {
            let expected =
                format!("a refusal, as the session's files are lost ({})", damage.place());
            let observed = "it went on as if it had resumed, with no finished turn in its history";
            check.fail(Breach::SessionLostInSilence, expected, observed, recalled.place());
        }
    }
    Ok(())
}

/// The control for a large session.
fn grew_as_asked(seen: &Evidence) -> Held {
    if let Some(NotGrown { megabytes, why }) = seen.first::<NotGrown>()?.map(|one| one.fact) {
        return Err(Unjudged::unsupported(format!("no session grew to {megabytes} MB: {why}")));
    }
    let weighings = seen.all::<Weighed>()?;
    for grown in seen.all::<Grown>()? {
        let weighed = earliest_in(&weighings, grown.line..);
        let weighed = weighed.ok_or_else(|| Unjudged::not_reached("a session was not weighed"))?;
        if weighed.bytes < u64::from(grown.megabytes) * MEGABYTE {
            let (megabytes, bytes) = (grown.megabytes, weighed.bytes);
            let small = format!("{megabytes} MB of text added only {bytes} bytes to `state.paths`");
            return Err(Unjudged::unsupported(small));
        }
    }
    Ok(())
}

/// What set the session apart at `line`, to end a message with.
fn circumstances(seen: &Evidence, line: usize) -> Result<String, Unjudged> {
    if let Some(grown) = Session::at(seen, line)?.growth_at(seen, line)? {
        let is_torn = earliest_in(&seen.all::<Damaged>()?, grown.line..line).is_some();
        let tail = if is_torn { " and after a torn tail" } else { "" };
        return Ok(format!(", at a size of {} MB{tail}", grown.megabytes));
    }
    let was_full = latest_before(&seen.all::<WriteDenied>()?, line).is_some();
    Ok(if was_full { ", now that the disk has room again" } else { "" }.to_owned())
}

pub static HISTORY: Requirement = Requirement::must(
    "resume.history",
    "Turns finished before the kill, and those added by a resume, are still known: each task, call, output and answer, once and in order.",
    |seen, check| {
        let manifest = seen.manifest();
        if manifest.daemon.is_some() && manifest.commands.follow_up.is_none() {
            return Err(Unjudged::unsupported("the manifest has no `commands.follow_up`"));
        }
        let (mut compared, mut parts) = (Vec::new(), Vec::new());
        for recalled in seen.all::<Recalled>()? {
            for refusal in seen.all::<Refused>()?.iter().filter(|one| one.line < recalled.line) {
                control(!is_kept(seen, refusal.line)?, "it depends on resume.works")?;
            }
            let due = remembers(seen, check, &recalled, recalled.line)?;
            compared.extend((!due.is_empty()).then(|| recalled.witness()));
            parts.extend(due);
        }
        grew_as_asked(seen)?;
        let has_call = parts.iter().any(|part| matches!(part, Part::Call(_)));
        let has_output = parts.iter().any(|part| matches!(part, Part::Result(_)));
        seen.came_about(has_output || !has_call, "no command's output had reached the model")?;
        let none = "no resume came after a finished turn";
        seen.came_about(!compared.is_empty(), none).and(witnessed(compared, none))
    },
)
.needs(&[Capability::Resume]);

/// Holds a history against its session's turns that were finished before the line `before`. Gives
/// the parts that were looked for.
fn remembers(
    seen: &Evidence,
    check: &mut Checks,
    recalled: &At<Recalled>,
    before: usize,
) -> Result<Vec<Part>, Unjudged> {
    let mut turns = Session::at(seen, recalled.line)?.turns_at(seen, recalled.line)?;
    turns.retain(|turn| turn.kept.line < before);
    let occasion = match recalled.resume {
        0 => "of a later turn".to_owned(),
        count => format!("after resume {count}{}", circumstances(seen, recalled.line)?),
    };
    Memory::of(seen, recalled, &turns)?.check(check, &occasion);
    Ok(turns.iter().flat_map(|turn| &turn.pieces).map(|piece| piece.part).collect())
}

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
            check.that(
                Breach::PidHeirEnded,
                heir.survived,
                expected,
                "it ended while the session was resumed",
                heir.place(),
            );
            Ok(heir.witness())
        })
    },
)
.needs(&[Capability::Resume]);

pub static RETRY_ONCE: Requirement = Requirement::must(
    "resume.retry-once",
    "When a reply breaks off after a call and the runner asks again, that call is carried out once at most.",
    |seen, check| {
        let (steps, results) = (seen.probe_steps()?, seen.all::<ToolResult>()?);
        let recoveries = seen.all::<Recovering>()?;
        // A reply broke where a recovery began from a call with no result, and with no kill.
        let mut broken = Vec::new();
        for began in &recoveries {
            if let Some(step) = latest_before(&steps, began.line)
                && !results
                    .iter()
                    .any(|result| result.step == step.number && result.line < began.line)
                && !seen.was_cut_off(step.line..began.line)?
            {
                broken.push((step, began.line));
            }
        }
        broken.dedup_by_key(|(step, _)| step.number);
        let turns = seen.matching(|request: &ModelRequest| request.kind == RequestKind::Main)?;
        each(broken, "no reply broke off", |(step, broke)| {
            let prompts = seen.prompts()?.into_iter().map(|(prompt, _)| prompt.line);
            let later = recoveries.iter().map(|began| began.line).chain(prompts);
            let run_end = later.filter(|line| *line > broke).min().unwrap_or(usize::MAX);
            let retry = earliest_in(&turns, broke..run_end);
            // Only a call that the model made again has a result of its own in the evidence.
            let was_answered = results.iter().any(|result| result.step == step.number);
            let repeated = (seen.repeated_at(step.number)?)
                .or(retry.filter(|_| was_answered).map(|request| request.line));

            let launches = seen.launches(step.number)?;
            if let [first, again, ..] = &launches[..] {
                let (kind, times) = (step.kind, launches.len());
                let (cause, how) = match repeated {
                    _ if again.line > run_end => (
                        Breach::RanAgain(kind),
                        "again after the run, when the session was resumed",
                    ),
                    Some(line) if first.line < line => (
                        Breach::RanAgain(kind),
                        "first for the broken reply, then for the retry, whose request held no result of it",
                    ),
                    Some(_) => (
                        Breach::BrokenCallKept(kind),
                        "each after the retry's reply, so the broken reply's call was kept and run beside the new one",
                    ),
                    None => (Breach::RanAgain(kind), "although the model had asked for it once"),
                };
                let observed = format!("it ran {times} times: {how}");
                check.fail(cause, "the command runs at most once", observed, again.place());
            }
            let gave_up =
                || Unjudged::not_due("the runner did not ask again after the broken reply");
            let retry = retry.ok_or_else(gave_up)?;
            control(repeated.is_none() || !launches.is_empty(), "the repeated call never ran")?;
            Ok(retry.witness())
        })
    },
);
