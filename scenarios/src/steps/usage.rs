//! Measures what the runner holds.

use runcert_harness::stage::{Stage, Story};
use runcert_harness::watch::usage::usage;

use super::notes::Notes;

pub(super) fn measure(stage: &Stage, notes: &mut Notes) -> Story<bool> {
    let runner = stage.driver.runner().filter(|runner| runner.is_alive());
    if runner.is_some() {
        stage.coordinator.record(notes.measured.insert(usage(runner, &stage.layout.tmp)?));
    }
    Ok(runner.is_some())
}

pub(super) fn measure_at_rest(stage: &Stage, notes: &mut Notes) -> Story {
    stage.coordinator.wait(stage.coordinator.grace(), || {
        let now = usage(stage.driver.runner(), &stage.layout.tmp)?;
        Ok(notes
            .measured
            .as_ref()
            .is_none_or(|then| now.growth_since(then).is_empty())
            .then_some(()))
    })?;
    measure(stage, notes).map(drop)
}
