use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "split-character",
    summary: "A command writes one character in two halves, with a read or a poll between them.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut command = stage.begin(ToolKind::Run, Mode::SplitCharacter)?;
    stage.await_output(&mut command)?;
    // Nothing shows when a runner has read from a pipe, so it is given a moment to.
    stage.settle()?;
    stage.cue(&command, CUE)?;
    stage.await_result(&mut command)?;

    if has_background(stage) {
        let mut process = stage.start(Mode::SplitCharacter)?;
        stage.await_output(&mut process)?;
        stage.poll(&mut process)?;
        stage.cue(&process, CUE)?;
        super::poll_until_last_words(stage, &mut process)?;
    }
    stage.answer()
}
