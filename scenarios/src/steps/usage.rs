//! Measures what the runner holds.

use runcert_harness::evidence::facts::Usage;
use runcert_harness::stage::{Stage, Story};
use runcert_harness::watch::TreeMemory;
use runcert_harness::watch::usage::usage;
use runcert_harness::wire::Item;
use walkdir::WalkDir;

use super::notes::Notes;

pub(super) fn follow_memory(stage: &Stage, notes: &mut Notes) -> Story {
    notes.memory = Some(TreeMemory::follow(stage.own.roles.clone())?);
    Ok(())
}

pub(super) fn measure(stage: &Stage, notes: &mut Notes) -> Story<bool> {
    let is_alive = stage.driver.runner().is_some_and(|runner| runner.is_alive());
    if is_alive {
        let held = notes.measured.insert(held(stage)?);
        held.tree_growth_kib =
            notes.memory.as_ref().map(TreeMemory::most_growth_kib).transpose()?;
        stage.coordinator.record(held);
    }
    Ok(is_alive)
}

pub(super) fn measure_at_rest(stage: &Stage, notes: &mut Notes) -> Story {
    stage.coordinator.wait(stage.coordinator.grace(), || {
        let now = held(stage)?;
        Ok(notes
            .measured
            .as_ref()
            .is_none_or(|then| now.growth_since(then).is_empty())
            .then_some(()))
    })?;
    measure(stage, notes).map(drop)
}

fn held(stage: &Stage) -> Story<Usage> {
    let mut held = usage(stage.driver.runner(), &stage.layout.tmp)?;
    held.temp_files = held.temp_files.saturating_sub(kept_for_the_model(stage));
    Ok(held)
}

/// How many temp files a result names. A runner keeps the rest of a long output, or that of a
/// background command, for the model to read.
fn kept_for_the_model(stage: &Stage) -> u64 {
    let Ok(turn) = stage.model.held() else { return 0 };
    let history = turn.history();
    let is_named = |path: &str| {
        let names = |item: &Item| matches!(item, Item::Result { text, .. } if text.contains(path));
        history.iter().any(names)
    };
    let entries = WalkDir::new(&stage.layout.tmp).same_file_system(true).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.filter(|file| is_named(&file.path().to_string_lossy())).count() as u64
}
