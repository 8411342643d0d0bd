//! Whether a real runner's `core` scenarios keep the cores at work, for all their waiting.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use runcert::catalog::SUITES;
use runcert_harness::verdict::Profile;

use crate::measure::cost_of_ending_with;
use crate::row::Row;

pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    let mut run = Command::new(crate::RUNCERT);
    run.args(["run", "--runner=codex", "--seed=1", "--isolation=namespaces", "--out"])
        .arg(scratch.join("out"));
    let core = SUITES.iter().filter(|suite| suite.profile == Profile::Core);
    // Codex has findings.
    let cost = cost_of_ending_with(1, run.args(core.flat_map(|suite| ["--suite", suite.name])))?;
    let (own, baseline) =
        (cost.ms / 1e3, cost.cpu_ms / 1e3 / std::thread::available_parallelism()?.get() as f64);
    Ok(vec![Row { what: "All `core` scenarios of Codex", unit: "s", own, baseline, target: 1.3 }])
}
