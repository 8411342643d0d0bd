//! What a crash point of a real runner costs from a kept state, and in a whole play.

use std::path::Path;

use anyhow::{Result, ensure};
use runcert::catalog;
use runcert::sweep::{Plan, Try, recoveries};
use runcert_harness::evidence::Evidence;
use runcert_harness::trace::Sweep;
use runcert_harness::verdict::Verdict;
use runcert_scenarios::crash_recovery::sweep::SCENARIO;

use crate::measure::milliseconds;
use crate::row::Row;

/// Every so many replays are made, and of the points of each, so many get a whole play.
const EVERY: usize = 3;
const WHOLE_PLAYS: usize = 3;

/// Both sides have the kill alone, and no power cut. A point that is missed counts for neither.
pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    let session = crate::playing::session(scratch, "extends = 'codex'")?;
    let first = Try { sweep: Sweep::All, power_cuts: Some(Vec::new()), folder: "sweep".to_owned() };
    session.play_as(&SCENARIO, &first, scratch)?;
    let plan = Plan::of(&Evidence::open(&scratch.join("sweep"))?, "sweep");
    let entry = catalog::entry(&SCENARIO.full_name()).expect("it is in the catalog");
    let is_judged = |seen: &Evidence| {
        entry.requirements().filter(|it| it.judge(seen).verdict() == Verdict::Pass).count() > 0
    };
    let [mut kept, mut whole] = [(0.0, 0); 2];
    for replay in plan.replays.iter().step_by(EVERY) {
        kept.0 += milliseconds(|| {
            session.play_as(&SCENARIO, replay, scratch)?;
            let all = recoveries(&Evidence::open(&scratch.join(&replay.folder))?);
            kept.1 += all
                .iter()
                .filter(|it| is_judged(&it.seen))
                .map(|it| it.crashes.len())
                .sum::<usize>();
            Ok(())
        })?;
        let Sweep::Replay(points) = &replay.sweep else { continue };
        for point in points.iter().step_by(points.len().div_ceil(WHOLE_PLAYS)) {
            let kill =
                plan.kill_at(plan.found.iter().position(|it| it == point).unwrap_or(0), None);
            let mut is_reached = false;
            let ms = milliseconds(|| {
                session.play_as(&SCENARIO, &kill, scratch)?;
                is_reached = is_judged(&Evidence::open(&scratch.join(&kill.folder))?);
                Ok(())
            })?;
            whole = if is_reached { (whole.0 + ms, whole.1 + 1) } else { whole };
        }
    }
    ensure!(kept.1 > 0 && whole.1 > 0, "no crash point of Codex was reached");
    let [own, baseline] = [kept, whole].map(|(ms, points)| ms / points as f64);
    Ok(vec![Row {
        what: "A crash point of Codex, from a kept state",
        unit: "ms",
        own,
        baseline,
        target: 0.33,
    }])
}
