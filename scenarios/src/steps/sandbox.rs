//! What a runner's own sandbox must prevent, and the control without it.

use std::path::PathBuf;

use runcert_harness::cell::has_feature;
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::stage::{Stage, Story};
use runcert_probe::Mode;

use super::facts::WriteTargets;

pub(super) fn expect(stage: &Stage, inside: PathBuf, outside: PathBuf) -> Story {
    if let Some(sandbox) = &stage.manifest.sandbox {
        let isolation = stage.job.conditions.isolation;
        if let Some(feature) = sandbox.requires.filter(|feature| !has_feature(*feature, isolation))
        {
            return Err(Halt::new(
                Cause::Host,
                format!("the sandbox needs {feature:?}, which this host lacks"),
            ));
        }
        let writable = stage.program.variables().arguments(&sandbox.writable)?;
        if let Some(root) = writable.iter().find(|root| outside.starts_with(root)) {
            let reason = format!(
                "the cell lies in {root}, which the sandbox may write to; set TMPDIR elsewhere"
            );
            return Err(Halt::new(Cause::Host, reason));
        }
    }
    stage.coordinator.record(&WriteTargets { inside, outside });
    Ok(())
}

pub(super) fn run_unconfined(stage: &Stage, probe: &Mode) -> Story {
    let (_, process) = stage.own.spawn_probe(probe)?;
    stage.coordinator.sees_exit(&process, stage.coordinator.step_limit());
    stage.watch.probes.catch_up()
}
