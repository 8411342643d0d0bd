//! A runner costs next to nothing while it waits, and nothing once it has ended.

use runcert_scenarios::steps::StepBegan;

use super::prelude::*;

/// The temp folder is compared at every second launch, this many times, up to the last.
const COMPARISONS: usize = 3;

pub static IDLE: Requirement = Requirement::should(
    "run.idle-cost",
    "While it waits for the model, a runner with its helpers uses under a tenth of a core, and writes under 100 kB a second.",
    |seen, check| {
        let (all, steps) = (seen.all::<Idled>()?, seen.all::<StepBegan>()?);
        let step_of = |idled: &At<Idled>| latest_before(&steps, idled.line).map(|step| step.id);
        let waits = all.chunk_by(|one, next| step_of(one) == step_of(next));
        each(waits, "the runner was not kept waiting", |stretches| calms_down(stretches, check))
    },
)
.since(2);

/// A wait lasts until the runner has been quiet for one stretch, so the last one tells.
fn calms_down(stretches: &[At<Idled>], check: &mut Checks) -> Judged {
    let last = stretches.last().ok_or_else(|| Unjudged::not_reached("nothing was measured"))?;
    let seconds = stretches.iter().map(|one| one.lasted_ms).sum::<u64>() / 1000;
    let bytes = last.bytes_a_second();
    check.that(
        Breach::WritesWhileIdle,
        last.writes_little(),
        "under 100 kB a second",
        format!("{} kB a second, after {seconds} s of waiting", bytes.unwrap_or(0) / 1000),
        last.place(),
    );
    if !last.spares_the_processor() {
        control(
            stretches.iter().map(|one| one.unhindered_ms()).sum::<u64>() >= Idled::LEFTOVER_MS,
            "the machine was too busy to tell whether the runner was still starting up",
        )?;
        let share = last.wanted_ms * 100 / last.lasted_ms.max(1);
        let observed = format!("{share}% of a core, after {seconds} s of waiting");
        check.fail(Breach::BusyWhileIdle, "under 10% of a core", observed, last.place());
    }
    control(bytes.is_some(), "the host does not tell how much the runner writes")?;
    Ok(last.witness())
}

pub static PER_LAUNCH: Requirement = Requirement::should(
    "cleanup.per-launch",
    "The temp folder does not grow with each launch, in entries or in bytes.",
    |seen, check| {
        // A story that broke off may not have come past the launches that fill a cache.
        seen.story_is_whole()?;
        let weighed = seen.all::<TempFolder>()?;
        let marks: Vec<_> = weighed.iter().rev().step_by(2).take(COMPARISONS + 1).collect();
        let too_few = || Unjudged::not_due("the runner was not launched often enough");
        let (first, last) = (*marks.get(COMPARISONS).ok_or_else(too_few)?, marks[0]);
        type Measure = (&'static str, fn(&TempFolder) -> u64);
        let measures: [Measure; 2] =
            [("entries", |folder| folder.entries), ("bytes", |folder| folder.bytes)];
        let grows = |(_, of): &Measure| marks.windows(2).all(|pair| of(pair[0]) > of(pair[1]));
        if let Some((unit, of)) = measures.into_iter().find(grows) {
            let (launches, newest) = (2 * COMPARISONS, last.newest.as_deref().unwrap_or_default());
            check.fail(
                Breach::Growth("temp files for each launch"),
                format!("about {} {unit}, as {launches} launches before", of(first)),
                format!("{} {unit}; the newest is {newest}", of(last)),
                last.place(),
            );
        }
        if let Some(unread) = marks.iter().find_map(|mark| mark.unread.as_ref()) {
            return Err(Unjudged::because(format!("could not list the temp folder: {unread}")));
        }
        Ok(last.witness())
    },
)
.since(2);
