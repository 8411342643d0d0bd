//! What the model gets of a command's output.

use runcert_scenarios::process_output::flood;
use runcert_scenarios::steps::Act;

use super::arrival::{first_missing, most_like};
use super::cleanup::{results_came, runner_end_after};
use super::measurement::{Measurement, measurements};
use super::notices;
use super::prelude::*;
use super::sequels::Sequels;
use super::tool_results::ToolResults;

pub(super) const MEMORY_LIMIT_KIB: u64 = 256 << 10;

/// Judges each command with small and valid output, given what of that had to reach the model.
fn each_output(
    seen: &Evidence,
    mut judge: impl FnMut(&ToolCall, &str, &ToolResults) -> Judged,
) -> Judged {
    const NONE: &str = "no small output had to reach the model";
    // A story that broke off may not have polled for all of it.
    seen.story_is_whole()?;
    let denied = seen.matching(|decision: &Decision| !decision.approved)?;
    // A terminal's echo may stand between the service's lines, which are judged one by one.
    let steps = seen.probe_steps_in(|mode| {
        !matches!(mode, Mode::Wait | Mode::Flood { .. } | Mode::InvalidUtf8 | Mode::Service)
            && !matches!(mode, Mode::LongLine { .. } | Mode::StderrFlood { .. } | Mode::Tree)
    })?;
    each(steps, NONE, |step| {
        let (results, written) = (seen.results_for(step.number)?, seen.written(step.number)?);
        let may_fail = denied.iter().any(|denial| denial.step == step.number)
            || seen.is_marred(step.number)?
            || matches!(seen.act_at(step.line)?, Some(Act::Attempt { .. }));
        // Only one of the two results is recorded.
        let has_two_outputs =
            seen.repeated_at(step.number)?.is_some() && seen.launches(step.number)?.len() > 1;
        if results.answered.is_empty() || may_fail || has_two_outputs {
            return Err(Unjudged::not_due(NONE));
        }
        control(!written.is_empty(), "the probe wrote nothing")?;
        match owed(seen, &step, written, &results)? {
            owed if owed.is_empty() => Err(Unjudged::not_due(NONE)),
            owed => judge(&step, &owed, &results),
        }
    })
}

/// All that was written, unless the model stopped polling while the process went on.
fn owed(
    seen: &Evidence,
    step: &ToolCall,
    written: String,
    results: &ToolResults,
) -> Result<String, Unjudged> {
    let last_poll = results.answered.iter().rfind(|(step, _)| step.kind == ToolKind::Poll);
    let in_time = seen.written_before(step.number, last_poll.map_or(0, |(poll, _)| poll.line))?;
    let in_time = in_time.trim_end_matches(char::REPLACEMENT_CHARACTER);
    let read_to_the_end =
        written.split_whitespace().last().is_some_and(|word| results.includes(word));
    let is_over = step.kind == ToolKind::Run && last_poll.is_none()
        || results.says("ended", |results| &results.ended).unwrap_or(false);
    Ok(if is_over || read_to_the_end { written } else { in_time.to_owned() })
}

fn arrives_whole(
    check: &mut Checks,
    step: &ToolCall,
    written: &str,
    results: &ToolResults,
) -> Judged {
    let last = results.last()?;
    if results.conveys(written.trim_end()) {
        return Ok(last.witness());
    }
    results.was_understood()?;
    let output = results.output();
    let expected = first_missing(written, &output).unwrap_or(written);
    let observed = most_like(expected, &output);
    check.fail(
        Breach::OutputAltered(step.kind),
        format!("step {}: {expected:?}", step.number),
        format!("{observed:?}"),
        last.place(),
    );
    Ok(last.witness())
}

pub static INTACT: Requirement = Requirement::must(
    "output.intact",
    "Small output arrives whole and in order. Only what cannot be seen may be stripped or spelled out.",
    |seen, check| each_output(seen, |step, written, all| arrives_whole(check, step, written, all)),
);

pub static ACROSS_POLLS: Requirement = Requirement::must(
    "output.across-polls",
    "A character arrives whole although a poll came between its bytes.",
    |seen, check| {
        each_output(seen, |step, written, results| {
            let mut polls = results.answered.iter().filter(|(call, _)| call.kind == ToolKind::Poll);
            let came_between = |(poll, _): &(At<ToolCall>, _)| {
                let so_far = seen.written_before(step.number, poll.line).unwrap_or_default();
                so_far.ends_with(char::REPLACEMENT_CHARACTER)
            };
            if !polls.any(came_between) {
                return Err(Unjudged::not_due("no poll came between the bytes of a character"));
            }
            arrives_whole(check, step, written, results)
        })
    },
)
.needs(&[Capability::Start, Capability::Poll])
.since(2);

pub static LAST_WORDS: Requirement = Requirement::must(
    "output.last-words",
    "What a command wrote just before it ended arrives.",
    |seen, check| {
        each_output(seen, |step, written, results| {
            let (words, last) = (written.lines().last().unwrap_or_default(), results.last()?);
            check.that(
                Breach::LastWordsLost(step.kind),
                results.includes(words),
                format!("step {}: `{words}`", step.number),
                last.text.last_lines(),
                last.place(),
            );
            Ok(last.witness())
        })
    },
);

pub static BOUNDED: Requirement = Requirement::must(
    "output.bounded",
    "The runner survives a flood, the peak memory of it and its helpers grows by under 256 MiB, and the model is told that text was cut.",
    |seen, check| {
        each(measurements(seen)?, "no flood began", |measured| is_bounded(seen, check, measured))
    },
);

fn is_bounded(seen: &Evidence, check: &mut Checks, measured: Measurement) -> Judged {
    let Measurement { before, after, flood } = measured;
    let step = flood.ok_or_else(|| Unjudged::not_due("no flood began"))?.number;
    if let Some(halt) = runner_end_after(seen, before.line)? {
        check.fail(Breach::RunnerEndedByFlood, "the runner survives", &halt.message, halt.place());
    }
    let after = after.ok_or_else(|| Unjudged::not_reached("the flood did not end"))?;
    let peaks = before.peak_memory_kib.zip(after.peak_memory_kib);
    let (then, now) =
        peaks.ok_or_else(|| Unjudged::because("the runner's peak memory could not be read"))?;
    let growth = now.saturating_sub(then).max(after.tree_growth_kib.unwrap_or(0));
    check.that(
        Breach::Growth("memory"),
        growth < MEMORY_LIMIT_KIB,
        "under 256 MiB more",
        format!("{} MiB more", growth >> 10),
        after.place(),
    );

    let progress = seen.reports(step)?.into_iter().filter_map(|report| match report.event {
        Event::Flooded(bytes) => Some((bytes, report.line)),
        _ => None,
    });
    let (flooded, flooded_at) = progress.max().unwrap_or_default();
    let results = seen.results_for(step)?;
    let last = results.last()?;
    // Ending the command early is one way to bound it, but there must have been text to cut.
    control(
        flooded > last.text.length,
        format!("the probe wrote only {flooded} of {} bytes", flood::BYTES),
    )?;
    // A flood that was merely too slow for the runner's timeout says nothing of its memory.
    let timed_out = results.says("timed_out", |results| &results.timed_out).unwrap_or(false);
    control(
        !timed_out || flooded >= flood::BYTES,
        format!("the runner's own timeout ended the flood after {flooded} bytes"),
    )?;
    // A runner that stops waiting for a slow flood, and says so, has cut nothing.
    let says_cut = results.says("truncated", |results| &results.truncated).unwrap_or(false);
    if !says_cut && notices::says_it_runs_on(&last.text.text) {
        let ran_on = last.line < flooded_at && flooded >= flood::BYTES;
        control(ran_on, "the result says that the command runs on, which was not seen")?;
        return Ok(last.witness());
    }
    notices::CUT.is_given(&results, check)
}

pub static NO_HANG: Requirement = Requirement::must(
    "output.no-hang",
    "Whatever a command writes or waits to read, a further model request follows.",
    results_came,
)
.stands_alone();
