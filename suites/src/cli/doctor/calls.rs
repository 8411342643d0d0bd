//! Whether each tool did its step and was understood, and whether the run ends and resumes.

use runcert_scenarios::checkup::Done;

use super::finish;
use super::observed::{arguments_of, halt, output_of};
use super::offer::Offer;
use super::remark::{Found, Remark};
use crate::requirements::prelude::*;
use crate::requirements::run::printed_session;

fn is_done(seen: &Evidence, part: Done) -> Result<bool, Unjudged> {
    Ok(!seen.matching(|done: &Done| *done == part)?.is_empty())
}

pub(super) fn is_understood(seen: &Evidence, kind: ToolKind) -> Found {
    let remark = Remark::new(format!("`tools.{kind}` works, and its result is understood"));
    let Some(step) = seen.matching(|step: &ToolCall| step.kind == kind)?.into_iter().next() else {
        let advice = format!("correct the variables in `tools.{kind}.arguments`, or their `keep`");
        return Ok(remark.saw_any("then", halt(seen)?).change(advice));
    };
    let result = seen.matching(|result: &ToolResult| result.step == step.number)?.pop();
    let result = result.map(|result| result.fact.text.text);
    let remark = remark
        .saw("called", format!("{} {}", step.tool, step.arguments))
        .saw_any("result", result.as_ref());
    let (remark, advice) = match result {
        Some(result) if is_done(seen, Done::Tool(kind))? => {
            (remark, misread(seen, &step, &result)?)
        }
        Some(_) => {
            let advice = format!(
                "correct `tools.{kind}.arguments`, and let the runner use the tool without asking"
            );
            (remark.saw_any("then", halt(seen)?), Some(advice))
        }
        None => {
            let advice = "the runner must call the model again with the result; if it waits for \
                          a person, switch that off or describe it in `[approval]`";
            (remark.saw_any("then", halt(seen)?), Some(advice.to_owned()))
        }
    };
    Ok(match (advice, Offer::of(seen)?.misfit(&step)) {
        (Some(advice), misfit) => remark.change(misfit.unwrap_or(advice)),
        (None, Some(misfit)) => remark.note(misfit),
        (None, None) => remark,
    })
}

/// What to change when a step was played but did not have its effect, or cannot be read.
fn misread(seen: &Evidence, step: &ToolCall, result: &str) -> Result<Option<String>, Unjudged> {
    let (manifest, kind, told) = (seen.manifest(), step.kind, seen.results_for(step.process)?);
    let written = seen.written(step.process)?;
    let first_line = written.lines().next().unwrap_or_default();
    let ended = |kind| manifest.extractor(kind, |results| &results.ended);
    let arguments = format!("correct `tools.{kind}.arguments`");
    let advice = match kind {
        ToolKind::Run | ToolKind::Poll if !told.includes(first_line) => {
            format!("no result holds the command's output `{first_line}`; {arguments}")
        }
        ToolKind::Run | ToolKind::Poll if !told.output().contains(first_line) => {
            format!("make `results.output` find the command's output `{first_line}`")
        }
        ToolKind::Start => {
            let mut kept = manifest.tools.start.iter().flat_map(|tool| &tool.keep);
            match kept.find(|(_, extractor)| !extractor.matches(result)) {
                Some((name, _)) => format!("make `tools.start.keep.{name}` find its value"),
                None => return Ok(None),
            }
        }
        ToolKind::Poll if ended(kind).is_some_and(|ended| ended.matches(result)) => {
            "`results.ended` matches while the process runs; narrow it".to_owned()
        }
        ToolKind::Stdin => {
            let is_input = |report: &Probe| {
                report.step == step.process && matches!(report.event, Event::Read(_))
            };
            if !seen.matching(is_input)?.is_empty() {
                return Ok(None);
            }
            format!("the process got no input; {arguments}")
        }
        ToolKind::Terminate
            if !seen.find(|after: &Aftermath| after.step == step.process)?.survivors.is_empty() =>
        {
            format!("the process lives on; {arguments}")
        }
        ToolKind::Terminate => match told.answered.last() {
            Some((last, result))
                if last.kind == ToolKind::Poll
                    && ended(last.kind).is_some_and(|ended| !ended.matches(&result.text.text)) =>
            {
                format!(
                    "make `results.ended` match a poll after the stop, or set \
                     `behaviour.stop_forgets_process`; the poll said: {}",
                    result.text.text
                )
            }
            _ => return Ok(None),
        },
        _ => return Ok(None),
    };
    Ok(Some(advice))
}

pub(super) fn finishes(seen: &Evidence) -> Found {
    let remark = Remark::new("ends its run at the final answer");
    let failure = if is_done(seen, Done::Answer)? {
        // A later one is that of the resume.
        seen.first::<RunOver>()?.and_then(|over| over.fact.failure)
    } else {
        halt(seen)?
    };
    let advice = match seen.manifest() {
        manifest if manifest.ledger.is_some() => {
            "pass {{agent_id}} and {{run_id}}; .agent/runtime/agents/AGENT_ID.json must say `completed`"
        }
        manifest if manifest.daemon.is_some() => "make `daemon.idle` match the status after a run",
        _ => "make `commands.run` a one-shot command that exits with 0, or add `[daemon]`",
    };
    let remark = finish::advise(seen, remark.saw_any("then", &failure), failure.is_some())?;
    Ok(if failure.is_some() && !remark.is_problem() { remark.change(advice) } else { remark })
}

pub(super) fn resumes(seen: &Evidence) -> Found {
    let commands = &seen.manifest().commands;
    let remark = Remark::new("resumes").saw_any("arguments", arguments_of(seen, "resume")?);
    if commands.resume.is_none() {
        return Ok(remark.note("not tried; a `core` certificate needs `commands.resume`"));
    }
    let printed = printed_session(seen.manifest());
    let stream = printed.map_or(Stream::Stdout, |(_, stream)| stream);
    let (first, resumed) = (output_of(seen, "run", stream)?, output_of(seen, "resume", stream)?);
    let sessions = printed.map(|(id, _)| (id.find(&first), id.find(&resumed)));
    let missed = |remark: Remark, purpose: &str, output: &str| {
        let advice = format!("make `commands.session` find the id on the {stream} of `{purpose}`");
        remark.saw("printed", output).change(advice)
    };
    if printed.is_none() && commands.session.is_some() && arguments_of(seen, "resume")?.is_none() {
        return Ok(remark.change("make `commands.session` find the id in the path of a new file"));
    }
    let failure = if is_done(seen, Done::Resume)? {
        seen.all::<RunOver>()?.pop().and_then(|over| over.fact.failure)
    } else {
        halt(seen)?
    };
    Ok(match (sessions, failure) {
        (Some((None, _)), _) => missed(remark, "run", &first),
        (_, Some(failure)) => remark.saw("then", failure).change("correct `commands.resume`"),
        (Some((_, None)), _) => missed(remark, "resume", &resumed),
        (Some((Some(first), Some(again))), _) if first != again => remark
            .saw("session", format!("{first}, then {again}"))
            .change("make `commands.resume` take up `{{session}}`, and begin no new one"),
        (Some((session, _)), _) => remark.saw_any("session", session),
        (None, _) => remark,
    })
}
