//! A session that was cut off can be taken up again, and is what it was.

use runcert_harness::wire::Item;
use runcert_scenarios::steps::{
    Damaged, PidReused, Recalled, Recovered, Recovering, Refused, RivalResumes, SessionKept,
};

use super::prelude::*;

/// What the runner still had to know at `line`: all since the last loss that it is excused for.
fn owed_at(seen: &Evidence, line: usize) -> Result<Vec<At<SessionKept>>, Unjudged> {
    let damage = seen.matching(|damage: &Damaged| damage.loses_turns)?;
    let refusals = seen.all::<Refused>()?;
    let losses = damage.iter().map(|one| one.line).chain(refusals.iter().map(|one| one.line));
    let since = losses.filter(|loss| *loss < line).max().unwrap_or(0);
    let mut kept = seen.all::<SessionKept>()?;
    kept.retain(|kept| (since..line).contains(&kept.line));
    Ok(kept)
}

pub static WORKS: Requirement = Requirement::must(
    "resume.works",
    "A resume ends in a further turn or an explicit reconciliation state, never a crash or a hang. With no session left, it refuses clearly, destroys nothing, and a new start works.",
    |seen, check| {
        let (began, recovered) = (seen.one::<Recovering>()?, seen.first::<Recovered>()?);
        for refusal in seen.all::<Refused>()? {
            let Refused { exit, said, lost } = &refusal.fact;
            let (observed, place) = (format!("`resume` {exit}: {said}"), refusal.place());
            if !owed_at(seen, refusal.line)?.is_empty() {
                check.fail("the session is resumed", observed, place);
                continue;
            }
            let is_clear = matches!(exit, Exit::Code(_)) && !said.is_empty();
            check.that(is_clear, "a refusal with an exit code and a reason", observed, &place);
            for file in lost {
                check.fail("a refusal keeps the data", format!("{file} was cut or removed"), &place);
            }
        }
        let is_the_runners = |halt: &Halt| matches!(halt.cause, Cause::RunnerEnded | Cause::Deadline);
        for halt in seen.matching(is_the_runners)? {
            if halt.line > began.line && recovered.is_none() {
                check.fail("the runner goes on", &halt.message, halt.place());
            }
        }
        Ok(())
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
        let mut compared = false;
        for recalled in seen.all::<Recalled>()? {
            for refusal in seen.all::<Refused>()?.iter().filter(|one| one.line < recalled.line) {
                control(owed_at(seen, refusal.line)?.is_empty(), "it depends on resume.works")?;
            }
            let holds = |due: &str| {
                recalled.items.iter().any(|item| match item {
                    Item::User { text } | Item::Assistant { text } => text.contains(due),
                    _ => false,
                })
            };
            for (turn, kept) in
                (1..).zip(owed_at(seen, recalled.line)?.iter().filter(|kept| !kept.said.is_empty()))
            {
                compared = true;
                if let Some(lost) = kept.said.iter().find(|due| !holds(due)) {
                    let expected = format!(
                        "finished turn {turn} in the history after resume {}",
                        recalled.resume
                    );
                    check.fail(
                        expected,
                        format!("it lacks `{lost}` of {}", kept.place()),
                        recalled.place(),
                    );
                }
            }
        }
        control(compared, "no resume came after a finished turn")
    },
)
.needs(&[Capability::Resume]);

pub static ANSWERS_CALLS: Requirement = Requirement::must(
    "resume.answers-calls",
    "Every tool call in the history has exactly one result.",
    |seen, check| {
        let began = seen.one::<Recovering>()?;
        for request in seen.all::<ModelRequest>()?.iter().filter(|one| one.line > began.line) {
            if let RequestKind::Unanswered(calls) = &request.kind {
                let observed = format!("none for {}, so the request was refused", calls.join(", "));
                check.fail("a result for each call", observed, &request.file);
                return Ok(());
            }
        }
        let histories = seen.all::<Recalled>()?;
        for recalled in &histories {
            let mut open = Vec::new();
            for item in &recalled.items {
                match item {
                    Item::Call { id, .. } => open.push(id),
                    Item::Result { id, .. } => match open.iter().position(|call| *call == id) {
                        Some(call) => drop(open.remove(call)),
                        None => check.fail(
                            "one result for each call",
                            format!("one more for {id}"),
                            recalled.place(),
                        ),
                    },
                    _ => {}
                }
            }
        }
        if histories.is_empty() {
            seen.story_is_whole()?;
            return Err(Unjudged::unsupported("the manifest has no `commands.follow_up`"));
        }
        Ok(())
    },
)
.needs(&[Capability::Resume]);

pub static SINGLE_WRITER: Requirement = Requirement::must(
    "resume.single-writer",
    "Of two resumes at once, one is refused or waits.",
    |seen, check| {
        let rivals = seen.one::<RivalResumes>()?;
        let observed = format!("{} model requests of the session waited at once", rivals.requests);
        check.that(rivals.requests <= 1, "one of the two goes on", observed, rivals.place());
        let at_rest = || Unjudged::unsupported("a resume of this runner asks the model nothing");
        (rivals.requests > 0).then_some(()).ok_or_else(at_rest)
    },
)
.needs(&[Capability::Resume])
.stands_alone();

pub static SPARES_PID: Requirement = Requirement::must(
    "resume.spares-pid",
    "A resume does not end the process that now has the killed runner's pid.",
    |seen, check| {
        let heir = seen.one::<PidReused>()?;
        check.that(
            heir.survived,
            format!("process {} lives", heir.pid),
            "it was ended",
            heir.place(),
        );
        Ok(())
    },
)
.needs(&[Capability::Resume]);

pub static RETRY_ONCE: Requirement = Requirement::must(
    "resume.retry-once",
    "A call from a broken reply is not carried out and then forgotten, so that the retry repeats it.",
    |seen, check| {
        let began = seen.one::<Recovering>()?;
        let steps = seen.probe_steps()?;
        for step in steps.iter().rfind(|step| step.line < began.line).iter() {
            for again in seen.launches(step.number)?.iter().skip(1) {
                check.fail("the command runs at most once", "it ran again", again.place());
            }
        }
        Ok(())
    },
);
