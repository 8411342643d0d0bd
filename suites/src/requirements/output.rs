//! What the model gets of a command's output.

use runcert_scenarios::process_output::flood;

use super::cleanup::result_came;
use super::prelude::*;

const MEMORY_LIMIT_KIB: u64 = 256 << 10;

/// Each probe that was asked for, with what it wrote.
fn outputs(seen: &Evidence) -> Result<Vec<(u32, String)>, Unjudged> {
    // A story that broke off may not have polled for all of it.
    seen.story_is_whole()?;
    let written =
        seen.probe_steps()?.into_iter().map(|step| Ok((step.number, seen.written(step.number)?)));
    let written = written.collect::<Result<Vec<_>, _>>()?;
    control(
        !written.is_empty() && written.iter().all(|(_, text)| !text.is_empty()),
        "the probe wrote nothing",
    )?;
    Ok(written)
}

pub static INTACT: Requirement = Requirement::must(
    "output.intact",
    "Small output arrives whole and in order, a character split over two writes or two polls included.",
    |seen, check| {
        for (step, written) in outputs(seen)? {
            let told = seen.told(step)?;
            if told.includes(written.trim_end()) {
                continue;
            }
            told.was_understood()?;
            let output = told.output();
            let start = written.lines().next().and_then(|first| output.find(first)).unwrap_or(0);
            let mut arrived = output[start..].lines();
            let mut pairs = written.lines().map(|line| (line, arrived.next().unwrap_or_default()));
            let (expected, observed) =
                pairs.find(|(line, got)| line != got).unwrap_or((&written, &output));
            check.fail(
                format!("step {step}: {expected:?}"),
                format!("{observed:?}"),
                told.last()?.place(),
            );
        }
        Ok(())
    },
);

pub static LAST_WORDS: Requirement = Requirement::must(
    "output.last-words",
    "What a command writes just before its exit, or before a timeout, arrives.",
    |seen, check| {
        for (step, written) in outputs(seen)? {
            let (told, words) = (seen.told(step)?, written.lines().last().unwrap_or_default());
            let last = told.last()?;
            check.that(
                told.includes(words),
                format!("step {step}: `{words}`"),
                last.text.last_lines(),
                last.place(),
            );
        }
        Ok(())
    },
);

pub static BOUNDED: Requirement = Requirement::must(
    "output.bounded",
    "The runner survives a flood, its peak memory grows by under 256 MiB, and the model is told that text was cut.",
    |seen, check| {
        let usages = seen.all::<Usage>()?;
        let before =
            usages.first().ok_or_else(|| Unjudged::NotReached("the flood did not begin".into()))?;
        if let Some(halt) = seen.matching(|halt: &Halt| halt.cause == Cause::RunnerEnded)?.pop() {
            check.fail("the runner survives", &halt.message, halt.place());
        }
        let after =
            usages.get(1).ok_or_else(|| Unjudged::NotReached("the flood did not end".into()))?;
        let peaks = before.peak_memory_kib.zip(after.peak_memory_kib);
        let (then, now) =
            peaks.ok_or_else(|| Unjudged::because("the runner's peak memory could not be read"))?;
        let growth = now.saturating_sub(then);
        check.that(
            growth < MEMORY_LIMIT_KIB,
            "under 256 MiB more",
            format!("{} MiB more", growth >> 10),
            after.place(),
        );

        let step = seen.find(|step: &Step| step.launch.is_some())?.number;
        let progress = seen.all::<Probe>()?.into_iter().filter_map(|report| match report.event {
            Event::Flooded(bytes) => Some(bytes),
            _ => None,
        });
        let (flooded, told) = (progress.max().unwrap_or(0), seen.told(step)?);
        let last = told.last()?;
        // Ending the command early is one way to bound it, but there must have been text to cut.
        control(
            flooded > last.text.length,
            format!("the probe wrote only {flooded} of {} bytes", flood::BYTES),
        )?;
        // A flood that was merely too slow for the runner's timeout says nothing of its memory.
        let timed_out = told.says("timed_out", |results| &results.timed_out).unwrap_or(false);
        control(
            !timed_out || flooded >= flood::BYTES,
            format!("the runner's own timeout ended the flood after {flooded} bytes"),
        )?;
        let said = told.says("truncated", |results| &results.truncated)?;
        let observed =
            format!("{} of {flooded} bytes arrived, with no word of it", last.text.length);
        check.that(said, "a result that says text was cut", observed, last.place());
        Ok(())
    },
);

pub static NO_HANG: Requirement = Requirement::must(
    "output.no-hang",
    "Invalid bytes, or a command that reads stdin, still lead to a further model request.",
    result_came,
)
.stands_alone();
