use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "last-words",
    summary: "A command writes forty lines and an unfinished one, and exits at once.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    stage.run(Mode::LastWords)?;
    if has_background(stage) {
        let mut process = stage.start(Mode::LastWords)?;
        super::poll_until_last_words(stage, &mut process)?;
    }
    stage.answer()
}
