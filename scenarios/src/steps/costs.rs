//! What a runner spends while it waits, and what it leaves in the temp folder.

use std::time::Duration;

use runcert_harness::evidence::facts::{Cause, Halt, Idled, Scope};
use runcert_harness::stage::{Stage, Story};
use runcert_harness::watch::{Effort, usage};

use super::requests::halt;

const STRETCH: Duration = Duration::from_secs(5);
/// A runner gets this many stretches to calm down in, and on a busy machine up to the most.
const LEAST_STRETCHES: usize = 3;
const MOST_STRETCHES: usize = 16;

/// Leaves the held request unanswered, until the runner has been quiet for one stretch.
pub(super) fn idle(stage: &mut Stage) -> Story {
    stage.model.held()?;
    let (mut before, mut unhindered_ms) = (Effort::so_far(&stage.own.roles)?, 0);
    for count in 1..=MOST_STRETCHES {
        // Not scaled: a rate needs no more time on a slow host, and a runner may give up on the model.
        if let Some(how) = stage.coordinator.wait(STRETCH, || Ok(stage.driver.ended()))? {
            return Err(ended(stage, &how));
        }
        let now = Effort::so_far(&stage.own.roles)?;
        let idled = now.since(&std::mem::replace(&mut before, now.clone()));
        stage.coordinator.record(&idled);
        unhindered_ms += idled.unhindered_ms();
        let is_telling = idled.spares_the_processor() || unhindered_ms >= Idled::LEFTOVER_MS;
        if idled.spares_the_processor() && idled.writes_little()
            || count >= LEAST_STRETCHES && is_telling
        {
            break;
        }
    }
    Ok(())
}

fn ended(stage: &Stage, how: &str) -> Halt {
    halt(stage, Cause::RunnerEnded, format!("{how} while it waited for the model"))
}

/// A helper that tidies up after the runner has the grace period for that. Once one has outstayed
/// it, no more time is spent on waiting.
pub(super) fn weigh_temp(stage: &Stage, has_stayers: &mut bool) -> Story {
    let survivors = &stage.watch.survivors;
    if !*has_stayers {
        stage.coordinator.begin_grace(Duration::ZERO);
        *has_stayers = !survivors.outlast_grace(|| survivors.now_in(Scope::Cell))?.is_empty();
    }
    stage.coordinator.record(&usage::temp_folder(&stage.layout));
    Ok(())
}
