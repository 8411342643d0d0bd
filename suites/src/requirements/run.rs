//! The run as a whole: its end, and its resume.

use runcert_harness::manifest::{Manifest, SessionIn};
use std::ops::Range;

use runcert_harness::manifest::{Extractor, Timeout};
use runcert_scenarios::steps::{Act, Recovering, StepBegan};

use super::prelude::*;
use super::resume::Session;
use super::sequels::Sequels;
use crate::ledger::Ledger;

const NO_RESUME: &str = "no run was resumed";
const NO_ANSWER: &str = "no run was given a final answer";

pub static COMPLETES: Requirement = Requirement::must(
    "run.completes",
    "The run ends by itself with one final answer.",
    |seen, check| {
        let turns = seen.matching(|request: &ModelRequest| request.kind == RequestKind::Main)?;
        // A runner that never reached the model is more likely misdescribed than broken.
        control(!turns.is_empty(), "the runner never asked the model for a turn")?;
        each(seen.prompts()?, NO_ANSWER, |(_, lines)| completes(seen, check, &turns, lines))
    },
);

/// Judges the run that one prompt began, within `lines`.
fn completes(
    seen: &Evidence,
    check: &mut Checks,
    turns: &[At<ModelRequest>],
    lines: Range<usize>,
) -> Judged {
    let (answers, ends) = (seen.all::<Answer>()?, seen.all::<RunOver>()?);
    let (answer, over) = (earliest_in(&answers, lines.clone()), earliest_in(&ends, lines.clone()));
    if over.is_none() && seen.was_cut_off(lines.clone())? {
        return Err(Unjudged::not_due(NO_ANSWER));
    }
    for halt in seen.all::<Halt>()?.iter().filter(|halt| lines.contains(&halt.line)) {
        let cause = match halt.cause {
            _ if over.is_some() => continue,
            // Until it has answered, a resume is the business of `resume.works`.
            _ if answer.is_none() && seen.is_recovering(halt.line)? => continue,
            Cause::RunnerEnded => Breach::RunEndedEarly,
            Cause::Deadline if answer.is_some() => Breach::RunNeverEnded,
            _ => continue,
        };
        check.fail(cause, "the run ends after the final answer", &halt.message, halt.place());
    }
    let answer = answer.ok_or_else(|| Unjudged::not_due(NO_ANSWER))?;
    let over = over.ok_or_else(|| Unjudged::not_reached("the run's end was not awaited"))?;
    if let Some(failure) = &over.failure {
        check.fail(Breach::RunEndedBadly, "the run ends well", failure, over.place());
    }
    // The next prompt is recorded once it is launched, so its first request may come before it.
    let next = [
        earliest_in(&seen.all::<FurtherTask>()?, over.line..).map(|task| task.line),
        earliest_in(&seen.all::<Recovering>()?, over.line..).map(|began| began.line),
        earliest_in(
            &seen.matching(|began: &StepBegan| began.step.act == Act::NewTask)?,
            over.line..,
        )
        .map(|began| began.line),
    ];
    let at_rest = answer.line..next.into_iter().flatten().fold(lines.end, usize::min);
    // One with only some of the run's tools is a helper's, such as one that takes notes.
    let answered = turns.iter().rfind(|turn| turn.line < answer.line);
    let is_a_helpers = |turn: &ModelRequest| {
        answered.is_some_and(|main| {
            turn.tools.len() < main.tools.len()
                && turn.tools.iter().all(|tool| main.tools.contains(tool))
        })
    };
    let further = turns.iter().filter(|turn| at_rest.contains(&turn.line) && !is_a_helpers(turn));
    let further = Vec::from_iter(further);
    let allowed = follow_ups_allowed(seen, answer.line)?;
    if let Some(turn) = further.get(allowed) {
        let what = "turns after the final answer";
        check.equal(Breach::TurnAfterAnswer, what, allowed, further.len(), turn.place());
    }
    Ok(over.witness())
}

/// Where `follows_up` is declared, one for each command that went to the background before `line`.
fn follow_ups_allowed(seen: &Evidence, line: usize) -> Result<usize, Unjudged> {
    let behaviour = &seen.manifest().behaviour;
    let timeouts = seen.matching(|ending: &Ending| ending.by == EndedBy::Timeout)?;
    let is_in_background = |call: &ToolCall| {
        let timed_out = timeouts.iter().any(|timeout| timeout.step == call.number);
        call.kind == ToolKind::Start || timed_out && behaviour.timeout == Timeout::Backgrounds
    };
    let commands =
        seen.matching(|call: &ToolCall| behaviour.follows_up && is_in_background(call))?;
    Ok(commands.iter().filter(|command| command.line < line).count())
}

pub static RESUME_IDENTITY: Requirement = Requirement::must(
    "resume.identity",
    "A resume keeps the session's id and, in a ledger, the run's.",
    |seen, check| {
        let manifest = seen.manifest();
        let printed = printed_session(manifest);
        if printed.is_none() && manifest.ledger.is_none() {
            return Err(Unjudged::unsupported(match manifest.commands.session {
                Some(_) => "the runner does not print its session's id",
                None => "the manifest has no `commands.session`",
            }));
        }
        seen.story_is_whole()?;
        let session = printed.map(|(finder, stream)| keeps_session(seen, check, finder, stream));
        let ledger = manifest.ledger.as_ref().map(|_| keeps_ledger_ids(seen, check));
        each(session.into_iter().chain(ledger), NO_RESUME, |judged| judged)
    },
)
.needs(&[Capability::Resume]);

/// What finds the session's id in a launch's output, and in which.
pub(crate) fn printed_session(manifest: &Manifest) -> Option<(&Extractor, Stream)> {
    let stream = match manifest.commands.session_in {
        SessionIn::Stdout => Stream::Stdout,
        SessionIn::Stderr => Stream::Stderr,
        SessionIn::FileName => return None,
    };
    Some((manifest.commands.session.as_ref()?, stream))
}

/// Each resume prints the session of the latest `run` before it. A daemon takes up all of its
/// sessions at once, and may print any of them.
fn keeps_session(
    seen: &Evidence,
    check: &mut Checks,
    finder: &Extractor,
    stream: Stream,
) -> Judged {
    let session_of = |command: &At<Command>| -> Result<_, Unjudged> {
        let stdout = seen.find(|output: &CommandOutput| {
            output.command == command.number && output.stream == stream
        })?;
        let purpose = &command.purpose;
        let missed = format!("`commands.session` finds nothing on the {stream} of `{purpose}`");
        Ok((finder.find(&stdout.text.text).ok_or_else(|| Unjudged::because(missed))?, stdout))
    };
    let runs = seen.matching(|command: &Command| command.purpose == "run")?;
    each(seen.matching(|command: &Command| command.purpose == "resume")?, NO_RESUME, |resume| {
        let session = Session::at(seen, resume.line)?;
        let run = runs.iter().rfind(|run| run.line < resume.line && session.has(run.line));
        let run = run.ok_or_else(|| Unjudged::not_due(NO_RESUME))?;
        let ((first, _), (again, stdout)) = (session_of(run)?, session_of(&resume)?);
        let mut earlier = runs.iter().filter(|run| run.line < resume.line).flat_map(session_of);
        if !(seen.manifest().daemon.is_some() && earlier.any(|(session, _)| session == again)) {
            check.equal(Breach::SessionChanged, "the session id", &first, &again, stdout.place());
        }
        Ok(stdout.witness())
    })
}

/// After each kill that a resume followed, the ledger's state names the run that was killed.
fn keeps_ledger_ids(seen: &Evidence, check: &mut Checks) -> Judged {
    let (copies, further) = (seen.all::<LedgerCopy>()?, seen.all::<FurtherTask>()?);
    let resumes = seen.matching(|command: &Command| command.purpose == "resume")?;
    each(copies.iter().filter(|copy| copy.moment == Moment::BeforeKill), NO_RESUME, |before| {
        let resume =
            earliest_in(&resumes, before.line..).ok_or_else(|| Unjudged::not_due(NO_RESUME))?;
        // A further task is a run of its own, which then becomes the agent's latest.
        let has_further = earliest_in(&further, before.line..).is_some();
        let after =
            copies.iter().filter(|copy| copy.line > resume.line).find(|copy| match copy.moment {
                Moment::Resumed(_) => has_further,
                moment => moment == Moment::RunOver && !has_further,
            });
        let after = after
            .ok_or_else(|| Unjudged::not_reached("the ledger was not copied after a resume"))?;
        let (before, after) = (Ledger::of(seen, before)?, Ledger::of(seen, after)?);
        let (before, after) = (before.state()?, after.state()?);
        for id in ["runId", "sessionId"] {
            after.agrees(check, id, before.get(id));
        }
        Ok(after.witness())
    })
}

pub static NO_REPLAY: Requirement = Requirement::must(
    "resume.no-replay",
    "No side effect happens again after a resume.",
    |seen, check| {
        let resumes = seen.matching(|command: &Command| command.purpose.ends_with("resume"))?;
        let last = resumes.last().ok_or_else(|| Unjudged::not_due(NO_RESUME))?;
        let mut effects = Vec::new();
        for step in seen.probe_steps()? {
            let mut launches = seen.launches(step.number)?.into_iter();
            let Some(first) = launches.next() else { continue };
            for again in launches {
                let Some(resume) = latest_before(&resumes, again.line) else { continue };
                // The model asked twice within one run, so this is the retry's doing.
                if resume.line < first.line && seen.repeated_at(step.number)?.is_some() {
                    continue;
                }
                let (once, resume) = (first.place(), resume.place());
                check.fail(
                    Breach::RanAgain(step.kind),
                    format!("step {} is not run again", step.number),
                    format!("it ran at {once}, and once more after the resume at {resume}"),
                    again.place(),
                );
            }
            effects.push(first);
        }
        seen.came_about(!effects.is_empty(), "there was no side effect to repeat")?;
        let repeatable = effects.iter().filter(|effect| effect.line < last.line);
        witnessed_if_due(repeatable, "no side effect came before a resume")
    },
)
.needs(&[Capability::Resume]);
