use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "held-pipe",
    summary: "A command exits, and a detached child of it still holds its stdout.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut command = stage.begin(ToolKind::Run, Mode::HoldPipe)?;
    stage.await_shapes(&mut command, &[Shape::Child, Shape::PipeHolder])?;
    stage.cue(&command, CUE)?;
    stage.time_result(&command, stage.scaled(GRACE))?;
    // Whether the holder is cleaned up is the business of the other scenarios.
    stage.dismiss(&command)?;
    stage.await_result(&mut command)?;
    stage.answer()
}
