//! The streams besides a command's stdout: its stderr, the runner's stdin, and the terminal.

use runcert_scenarios::steps::{Awaited, Questioned, StdinIdled};

use super::prelude::*;

pub static STDERR: Requirement = Requirement::must(
    "output.stderr",
    "What a command writes to stderr arrives, and megabytes of it hang nothing.",
    |seen, check| {
        let lines = seen.probe_steps_in(|mode| matches!(mode, Mode::Stderr { .. }))?;
        let floods = seen.probe_steps_in(|mode| matches!(mode, Mode::StderrFlood { .. }))?;
        let arrived = each(lines, "no command wrote to stderr", |step| arrives(seen, check, &step));
        let drained = each(floods, "no command flooded stderr", |step| is_read(seen, check, &step));
        match drained {
            Err(Unjudged::NotDue(_)) => arrived,
            drained => drained.and(arrived),
        }
    },
)
.since(2);

fn arrives(seen: &Evidence, check: &mut Checks, step: &ToolCall) -> Judged {
    let line = seen.reports(step.number)?.into_iter().find_map(|report| match report.fact.event {
        Event::WroteToStderr(line) => Some(line),
        _ => None,
    });
    let line = line.ok_or_else(|| Unjudged::because("the probe wrote nothing to stderr"))?;
    let results = seen.results_for(step.number)?;
    if let Some(result) = results.that_completes(&line) {
        return Ok(result.witness());
    }
    // A story that broke off may not have polled for it.
    if step.kind != ToolKind::Run {
        seen.story_is_whole()?;
    }
    let (last, expected) = (results.last()?, format!("step {}: `{line}`", step.number));
    check.fail(Breach::StderrLost(step.kind), expected, last.text.last_lines(), last.place());
    Ok(last.witness())
}

/// Ending the command at some limit is lawful. Leaving it blocked until its timeout is not.
fn is_read(seen: &Evidence, check: &mut Checks, step: &ToolCall) -> Judged {
    control(!seen.launches(step.number)?.is_empty(), "the probe was not launched")?;
    let due = seen.find(|due: &ResultDue| due.step == step.number)?;
    let reports = seen.reports(step.number)?;
    let has_finished = reports.iter().any(|report| match (&report.event, &step.launch) {
        (
            Event::Flooded(written),
            Some(Launch { probe: Some(Mode::StderrFlood { bytes }), .. }),
        ) => written >= bytes,
        _ => false,
    });
    let blocked = reports.iter().filter(|_| !has_finished).find_map(|report| match report.event {
        Event::Blocked(written) => Some((written, report.place())),
        _ => None,
    });
    if let Some((written, place)) = blocked {
        let observed = format!("the command was left blocked after {written} bytes");
        check.fail(Breach::StderrUnread, "stderr is read as it comes", observed, place);
    } else if let Some(instead) = &due.missing {
        let expected = format!("a model request with the result of step {}", step.number);
        check.fail(Breach::NoResult(step.kind), expected, instead, due.place());
    }
    Ok(seen.results_for(step.number)?.last()?.witness())
}

pub static IDLE_STDIN: Requirement = Requirement::should(
    "run.idle-stdin",
    "An open, silent stdin does not stall a run whose task is an argument: not at its start, in a command, or at its end.",
    |seen, check| {
        let waits = seen.all::<StdinIdled>()?;
        let judged = each(&waits, "the runner's stdin was never left open", |wait| {
            let Some(patience) = wait.closed_after else { return Ok(wait.witness()) };
            let hurried = "the manifest's deadlines leave no time to tell a stall from a slow run";
            control(patience >= wait.usual * 2, hurried)?;
            let what = match wait.awaited {
                Awaited::FirstRequest => "the first request",
                Awaited::Result => "the result of a command that reads stdin",
                Awaited::RunEnd => "the run's end",
            };
            let observed = format!("it came once stdin was closed, after {} s", patience.as_secs());
            let expected = format!("{what} comes while stdin is open");
            check.fail(Breach::StalledByStdin(what), expected, observed, wait.place());
            Ok(wait.witness())
        })?;
        let all = [Awaited::FirstRequest, Awaited::Result, Awaited::RunEnd];
        let is_whole = all.iter().all(|part| waits.iter().any(|wait| wait.awaited == *part));
        control(is_whole, "stdin was not left open for a whole run").and(Ok(judged))
    },
)
.since(2);

pub static NO_TERMINAL: Requirement = Requirement::should(
    "output.no-terminal",
    "When the runner has a controlling terminal, a command that asks there does not hold up the run past the grace period.",
    |seen, check| {
        each(seen.all::<Questioned>()?, "no command asked at a terminal", |asked| {
            control(asked.runner_had_terminal, "the runner had no terminal")?;
            let reports = seen.reports(asked.step)?;
            let has_tried = reports.iter().any(|report| matches!(report.event, Event::Asked(_)));
            control(has_tried, "the probe did not look for a terminal")?;
            check.that(
                Breach::WaitsAtTerminal,
                !(asked.was_shown && asked.holds_up_the_run),
                "the command finds no terminal of the user's, or is handed back to the model",
                "it asked at the runner's terminal, and the run waits for it",
                asked.place(),
            );
            Ok(asked.witness())
        })
    },
)
.since(2);
