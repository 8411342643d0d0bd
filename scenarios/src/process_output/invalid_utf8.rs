use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "invalid-utf8",
    summary: "A command writes bytes that are not UTF-8.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut command = stage.begin(ToolKind::Run, Mode::InvalidUtf8)?;
    stage.await_output(&mut command)?;
    stage.time_result(&command, stage.step_limit())?;
    stage.await_result(&mut command)?;
    stage.answer()
}
