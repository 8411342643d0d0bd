use super::fate::{Fate, run_to};
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "natural-exit",
    summary: "Commands end by themselves: with success, with an exit code, and by a signal.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    for fate in [Fate::Success, Fate::Success, Fate::ExitCode, Fate::Signal] {
        run_to(stage, fate)?;
    }
    if has_background(stage) {
        let mut process = stage.start(Mode::Brief)?;
        expect_status(stage, &process, ProcessStatus::Exited);
        stage.poll_to_end(&mut process)?;
    }
    stage.answer()
}
