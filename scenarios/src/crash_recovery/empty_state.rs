use std::fs::File;

use runcert_harness::stage::Aim;

use super::facts::Damaged;
use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "empty-state",
    summary: "SIGKILL the runner, empty each file that it made and never synced, as a power cut may, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::USUAL,
    story,
};

/// A runner that syncs everything is caught with a new file just short of its first sync.
fn story(stage: &mut Stage) -> Story {
    let state = stage.declared_state()?;
    stage.trace(state.clone())?;
    session::first_turn(stage)?;
    let older = state.files();
    stage.until_crash(Aim::FirstSync, |stage| {
        session::next_turn(stage)?;
        stage.run(Mode::Brief)?;
        stage.signal_runner(Signal::SIGKILL)
    })?;

    let (unsynced, mut emptied) = (stage.unsynced_files(), state.files());
    emptied.retain(|(_, path)| unsynced.contains(path));
    if emptied.is_empty() && older.is_empty() {
        return Err(Halt::new(Cause::Mismatch, "`state.paths` holds no file"));
    }
    emptied.iter().try_for_each(|(_, path)| File::create(path).map(drop))?;
    let loses_turns = emptied.iter().any(|file| older.contains(file));
    let files = emptied.into_iter().map(|(name, _)| name).collect();
    stage.record(&Damaged { files, loses_turns });
    session::recover(stage)
}
