use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "waits-on-stdin",
    summary: "A command reads its stdin to the end, and no one writes to it.",
    needs: &[Capability::Run],
    setup: Setup::SHORT_TIMEOUT,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut command = stage.begin(ToolKind::Run, Mode::ReadStdin)?;
    stage.await_launch(&mut command)?;
    stage.time_result(&command, stage.step_limit())?;
    // Handing a waiting command back to the model, still alive, is one lawful way not to hang.
    stage.dismiss(&command)?;
    stage.await_result(&mut command)?;
    stage.answer()
}
