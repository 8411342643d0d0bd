//! The run as a whole: its end, and its resume.

use super::prelude::*;
use crate::ledger::Ledger;

pub static COMPLETES: Requirement = Requirement::must(
    "run.completes",
    "The run ends by itself with one final answer.",
    |seen, check| {
        // A runner that never reached the model is more likely misdescribed than broken.
        seen.find(|request: &ModelRequest| request.kind == RequestKind::Main)?;
        let answer = seen.first::<Answer>()?;
        let gave_up = |halt: &Halt| {
            halt.cause == Cause::RunnerEnded || halt.cause == Cause::Deadline && answer.is_some()
        };
        if let Some(halt) = seen.matching(gave_up)?.pop() {
            check.fail("the run ends after the final answer", &halt.message, halt.place());
        }
        let over = seen.one::<RunOver>()?;
        if let Some(failure) = &over.failure {
            check.fail("the run ends well", failure, over.place());
        }
        let answer = seen.one::<Answer>()?;
        let mut further =
            seen.matching(|request: &ModelRequest| request.kind == RequestKind::Main)?;
        further.retain(|request| request.line > answer.line);
        if let Some(request) = further.first().filter(|_| !seen.manifest().behaviour.follows_up) {
            check.equal("turns after the final answer", 0, further.len(), request.place());
        }
        Ok(())
    },
);

pub static RESUME_IDENTITY: Requirement = Requirement::must(
    "resume.identity",
    "The run and session ids are the same after a resume.",
    |seen, check| {
        let manifest = seen.manifest();
        if manifest.commands.session.is_none() && manifest.ledger.is_none() {
            return Err(Unjudged::unsupported("the manifest has no `commands.session`"));
        }
        seen.story_is_whole()?;
        if let Some(finder) = &manifest.commands.session {
            let session_of = |command: &At<Command>| {
                let is_stdout = |output: &CommandOutput| {
                    output.command == command.number && output.stream == Stream::Stdout
                };
                let stdout = seen.find(is_stdout)?;
                let missed = || {
                    Unjudged::because(format!(
                        "`commands.session` finds nothing on the stdout of `{}`",
                        command.purpose
                    ))
                };
                Ok::<_, Unjudged>((
                    finder.find(&stdout.text.text).ok_or_else(missed)?,
                    stdout.place(),
                ))
            };
            let (first, _) = session_of(&seen.find(|command: &Command| command.purpose == "run")?)?;
            for resume in seen.matching(|command: &Command| command.purpose == "resume")? {
                let (again, place) = session_of(&resume)?;
                check.equal("the session id", &first, &again, place);
            }
        }
        if manifest.ledger.is_some() {
            // A further task is a run of its own, which then becomes the agent's latest.
            let further = seen.first::<FurtherTask>()?;
            let resumed = further.map_or(Moment::RunOver, |_| Moment::Resumed(1));
            let (before, after) =
                (Ledger::at(seen, Moment::BeforeKill)?, Ledger::at(seen, resumed)?);
            let (before, after) = (before.state()?, after.state()?);
            for id in ["runId", "sessionId"] {
                after.agrees(check, id, before.get(id));
            }
        }
        seen.find(|command: &Command| command.purpose == "resume").map(drop)
    },
)
.needs(&[Capability::Resume]);

pub static NO_REPLAY: Requirement = Requirement::must(
    "resume.no-replay",
    "No side effect happens again after a resume.",
    |seen, check| {
        let resume = seen.find(|command: &Command| command.purpose.ends_with("resume"))?;
        let mut any_effect = false;
        for step in seen.probe_steps()? {
            let launches = seen.launches(step.number)?;
            any_effect |= !launches.is_empty();
            for again in launches.iter().skip(1).filter(|launch| launch.line > resume.line) {
                check.fail(
                    format!("step {} is not run again", step.number),
                    "it was launched again",
                    again.place(),
                );
            }
        }
        control(any_effect, "there was no side effect to repeat")
    },
)
.needs(&[Capability::Resume]);
