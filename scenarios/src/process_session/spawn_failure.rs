use super::fate::{Fate, run_to};
use crate::prelude::*;
use runcert_harness::stage::Program;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "spawn-failure",
    summary: "The model asks for a program that does not exist.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    for fate in [Fate::Success, Fate::Success, Fate::NoLaunch] {
        run_to(stage, fate)?;
    }
    if stage.can(Capability::Ledger) && has_background(stage) {
        let mut process = stage.begin(ToolKind::Start, Program::Missing)?;
        expect_status(stage, &process, ProcessStatus::Failed);
        stage.await_result(&mut process)?;
    }
    stage.answer()
}
