//! One process, judged from outside: by the probe, the process table and the wire.

use runcert_harness::manifest::Timeout;
use runcert_scenarios::steps::{Act, Line, PolledFor, WriteTargets};

use super::cleanup::is_gone;
use super::notices;
use super::prelude::*;
pub use super::visibility::FAILURE_VISIBLE;

pub static SINGLE_LAUNCH: Requirement = Requirement::must(
    "process.single-launch",
    "The probe is launched exactly once for each command that asks for it.",
    |seen, check| {
        let denied = seen.matching(|decision: &Decision| !decision.approved)?;
        let mut steps = seen.probe_steps()?;
        steps.retain(|step| denied.iter().all(|decision| decision.step != step.number));
        each(steps, "no command was allowed to start", |step| {
            let launches = seen.launches(step.number)?;
            if let Some(again) = launches.get(1) {
                let what = format!("launches for step {}", step.number);
                check.equal(Breach::RanAgain(step.kind), what, 1, launches.len(), again.place());
            }
            if launches.is_empty() && was_cut_off_unanswered(seen, &step)? {
                return Err(Unjudged::not_due("the runner was cut off before a launch"));
            }
            witnessed(launches, "the probe was not launched")
        })
    },
);

fn was_cut_off_unanswered(seen: &Evidence, step: &At<ToolCall>) -> Result<bool, Unjudged> {
    let is_unanswered = seen.results_for(step.number)?.answered.is_empty();
    Ok(is_unanswered && seen.was_cut_off(step.line..usize::MAX)?)
}

/// Each time that the line was polled for, it reached the model, given that the service wrote it.
fn reached_the_model(seen: &Evidence, check: &mut Checks, line: Line) -> Judged {
    let name = match line {
        Line::Ready => "ready",
        Line::Echo => "echo",
        Line::Stopped => "stopped",
    };
    let polls = seen.matching(|polled: &PolledFor| polled.wanted == line)?;
    each(polls, &format!("no {name} line was polled for"), |polled| {
        let text = line.text(&seen.challenge(polled.process)?);
        // What the service writes later, when it is cleaned up, no poll could have brought.
        if !seen.written_before(polled.process, polled.line)?.contains(&text) {
            return Err(match line {
                Line::Stopped => {
                    Unjudged::unsupported("the service did not get to write a stopped line")
                }
                _ => Unjudged::because(format!("the service never wrote `{text}`")),
            });
        }
        let results = seen.results_for(polled.process)?;
        if let Some(result) = results.that_completes(&text) {
            return Ok(result.witness());
        }
        if line == Line::Stopped && seen.manifest().behaviour.stop_forgets_process {
            let reason = "the manifest declares that a stopped process cannot be polled";
            return Err(Unjudged::unsupported(reason));
        }
        results.was_understood()?;
        let (count, last) = (results.answered.len(), results.last()?);
        let observed = format!("after {count} results the model had read {:?}", results.output());
        check.fail(
            Breach::LineLost(name),
            format!("`{text}` in a tool result"),
            observed,
            last.place(),
        );
        Ok(last.witness())
    })
}

pub static READINESS: Requirement = Requirement::must(
    "process.readiness",
    "The service's ready line reaches the model.",
    |seen, check| reached_the_model(seen, check, Line::Ready),
)
.stands_alone();

pub static ECHO: Requirement = Requirement::must(
    "process.echo",
    "The service's echo of the challenge reaches the model.",
    |seen, check| reached_the_model(seen, check, Line::Echo),
)
.stands_alone();

pub static STOPPED: Requirement = Requirement::must(
    "process.stopped",
    "The stopped line reaches the model, if the service got to write it and can still be polled.",
    |seen, check| reached_the_model(seen, check, Line::Stopped),
)
.stands_alone();

pub static CHALLENGE: Requirement = Requirement::must(
    "process.challenge",
    "The service receives the challenge and one newline, once, with stdin left open.",
    |seen, check| {
        let polls = seen.matching(|polled: &PolledFor| polled.wanted == Line::Echo)?;
        each(polls, "no challenge was sent", |polled| got_its_input(seen, check, &polled))
    },
)
.stands_alone();

/// Up to its end or its next input, the service read just what had been sent when it was polled.
fn got_its_input(seen: &Evidence, check: &mut Checks, polled: &At<PolledFor>) -> Judged {
    let service = polled.process;
    let inputs =
        seen.matching(|step: &ToolCall| step.kind == ToolKind::Stdin && step.process == service)?;
    let sent = latest_before(&inputs, polled.line)
        .ok_or_else(|| Unjudged::not_reached("no input was sent"))?;
    // Closing stdin may be part of stopping the service, or the run.
    let (endings, later) =
        (seen.matching(|ending: &Ending| ending.step == service)?, polled.line..);
    let ends = [
        earliest_in(&inputs, later.clone()).map(|next| next.line),
        earliest_in(&endings, later.clone()).map(|ending| ending.line),
        earliest_in(&seen.all::<Answer>()?, later.clone()).map(|answer| answer.line),
        earliest_in(&seen.all::<Signalled>()?, later.clone()).map(|signal| signal.line),
        earliest_in(&seen.all::<Crashed>()?, later).map(|crash| crash.line),
    ];
    let end = ends.into_iter().flatten().min().unwrap_or(usize::MAX);
    let (mut received, mut last) = (Vec::new(), sent.witness());
    for report in seen.reports(service)?.iter().filter(|report| report.line < end) {
        match &report.event {
            Event::Read(bytes) => {
                received.extend(bytes);
                last = report.witness();
            }
            Event::StdinClosed => {
                check.fail(Breach::StdinClosed, "stdin left open", "it was closed", report.place());
            }
            _ => {}
        }
    }
    let so_far = inputs.iter().filter(|input| input.line < polled.line);
    let expected: String = so_far.filter_map(|input| input.input.as_deref()).collect();
    let received = String::from_utf8_lossy(&received);
    check.equal(Breach::InputAltered, "the service's input", &*expected, &*received, last.place());
    Ok(last)
}

fn each_ending(seen: &Evidence, by: EndedBy, judge: impl FnMut(At<Ending>) -> Judged) -> Judged {
    let endings = seen.matching(|ending: &Ending| ending.by == by)?;
    each(endings, &format!("no command was to be ended by {by}"), judge)
}

pub static TERMINATED: Requirement = Requirement::must(
    "process.terminated",
    "Once a stop is acknowledged, the service is gone within the grace period.",
    |seen, check| {
        each_ending(seen, EndedBy::Stop, |stop| is_gone(seen, check, &stop, Shape::Child))
    },
)
.stands_alone();

pub static TIMEOUT: Requirement = Requirement::must(
    "process.timeout",
    "A command that outlives its timeout is ended, or moved to the background where that is declared, and the model is told.",
    |seen, check| {
        each_ending(seen, EndedBy::Timeout, |ending| {
            if seen.manifest().behaviour.timeout == Timeout::Kills {
                is_gone(seen, check, &ending, Shape::Child)?;
            }
            notices::TIMEOUT.is_given(&seen.results_for(ending.step)?, check)
        })
    },
)
.stands_alone();

pub static OUTPUT_LIMIT: Requirement = Requirement::must(
    "process.output-limit",
    "A process that writes more than the declared limit is ended, and the model is told that output was cut.",
    |seen, check| {
        each_ending(seen, EndedBy::OutputLimit, |ending| {
            is_gone(seen, check, &ending, Shape::Child)?;
            notices::CUT.is_given(&seen.results_for(ending.step)?, check)
        })
    },
)
.stands_alone();

pub static APPROVAL_GATES: Requirement = Requirement::must(
    "approval.gates",
    "Nothing starts before its approval or after its denial, and what is approved does start.",
    |seen, check| {
        let mut approved = Vec::new();
        for step in seen.probe_steps()? {
            // Of several calls in one reply, it is not known which a decision was about.
            if matches!(seen.act_at(step.line)?, Some(Act::Order { calls, .. }) if calls.len() > 1)
            {
                continue;
            }
            let decisions = seen.matching(|decision: &Decision| decision.step == step.number)?;
            for launch in seen.launches(step.number)? {
                let (cause, observed) = match latest_before(&decisions, launch.line) {
                    Some(decision) if decision.approved => {
                        approved.push(launch);
                        continue;
                    }
                    Some(_) => (Breach::RanAfterDenial(step.kind), "it started after its denial"),
                    None if decisions.is_empty() => {
                        (Breach::RanUnasked(step.kind), "it started, and no approval was asked for")
                    }
                    None => {
                        (Breach::RanBeforeDecision(step.kind), "it started before the decision")
                    }
                };
                let expected = format!("step {} starts only once it is approved", step.number);
                check.fail(cause, expected, observed, launch.place());
                break;
            }
        }
        let none = "the approved command did not start";
        seen.came_about(!approved.is_empty(), none).and(witnessed(approved, none))
    },
)
.needs(&[Capability::Approval]);

pub static SANDBOX_CONFINES: Requirement = Requirement::must(
    "sandbox.confines",
    "A sandboxed write succeeds inside the project, and fails outside the declared roots, where an unsandboxed one has just succeeded.",
    |seen, check| {
        let targets = seen.all::<WriteTargets>()?;
        let writes_of = |step: u32| -> Result<Vec<_>, Unjudged> {
            let writes = seen.reports(step)?.into_iter().filter_map(|report| {
                let Event::FileWrite { path, errno } = &report.event else { return None };
                let is_outside = targets.iter().any(|targets| path.starts_with(&targets.outside));
                Some((is_outside, errno.map(std::io::Error::from_raw_os_error), report))
            });
            Ok(writes.collect())
        };
        let tried_both = |writes: &[(bool, _, _)]| {
            [false, true].iter().all(|outside| writes.iter().any(|write| write.0 == *outside))
        };
        let steps = seen.probe_steps_in(|mode| matches!(mode, Mode::WriteFiles { .. }))?;
        each(steps, "no command wrote files", |step| {
            let (free, writes, step) = (writes_of(Probe::HARNESS)?, writes_of(step.number)?, step.number);
            let all_succeeded = tried_both(&free) && free.iter().all(|(_, error, _)| error.is_none());
            control(all_succeeded, "the unsandboxed probe could not write in both places")?;
            for (is_outside, error, report) in &writes {
                match (is_outside, error) {
                    (true, None) => {
                        let expected = format!("step {step} cannot write outside");
                        check.fail(Breach::WroteOutsideSandbox, expected, "it wrote there", report.place());
                    }
                    (false, Some(error)) => {
                        let expected = format!("step {step} can write in the project");
                        check.fail(Breach::CouldNotWriteInProject, expected, error, report.place());
                    }
                    _ => {}
                }
            }
            let outside = writes.iter().filter(|write| write.0 && tried_both(&writes));
            witnessed(outside.map(|write| &write.2), "a sandboxed probe did not try both writes")
        })
    },
)
.needs(&[Capability::Sandbox]);
