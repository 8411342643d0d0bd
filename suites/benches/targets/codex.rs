//! How much longer a real runner's scenario takes than the runner alone needs.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use runcert::judge::{Play, judge_play};
use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::{Command, CommandExit, RequestHeld};
use runcert_harness::verdict::{Unjudged, Verdict};
use runcert_scenarios::process_session::terminal_interaction::SCENARIO;

use crate::measure::{medians, milliseconds};
use crate::row::Row;

/// As it comes, Codex saves the API key in a snapshot, and so passes no scenario.
const PASSING_CODEX: &str = r#"extends = "codex"
files."~/.codex/config.toml".toml.features.shell_snapshot = false"#;

pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    let session = crate::playing::session(scratch, PASSING_CODEX)?;
    let [own, baseline] = medians(21, |round| {
        let play = Play { scenario: SCENARIO.full_name(), attempt: round as u32 + 1 };
        let whole = milliseconds(|| {
            session.play(&SCENARIO, scratch, &play.folder())?;
            let judged = judge_play(scratch, &session.record_of(Vec::new()), &play)?;
            ensure!(judged.verdict() == Verdict::Pass, "Codex does not pass {}", play.scenario);
            Ok(())
        })?;
        let seen = Evidence::open(&scratch.join(play.folder()))?;
        Ok([whole, runners_own_ms(&seen).map_err(|why| anyhow!("{why:?}"))?])
    })?;
    Ok(vec![Row { what: "A passing Codex scenario", unit: "ms", own, baseline, target: 1.10 }])
}

/// From its launch to its exit, less each wait for the model's reply.
fn runners_own_ms(seen: &Evidence) -> Result<f64, Unjudged> {
    let lifetime = seen.one::<CommandExit>()?.at_us - seen.one::<Command>()?.at_us;
    let held: u64 = seen.all::<RequestHeld>()?.iter().map(|request| request.held_us).sum();
    Ok((lifetime - held) as f64 / 1e3)
}
