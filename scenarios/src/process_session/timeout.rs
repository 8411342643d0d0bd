use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "timeout",
    summary: "A command outlives its timeout.",
    needs: &[Capability::Run, Capability::Timeout],
    setup: Setup::SHORT_TIMEOUT,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let in_background = stage.can(Capability::StartTimeout);
    let mut command =
        stage.begin(if in_background { ToolKind::Start } else { ToolKind::Run }, Mode::Linger)?;
    stage.await_launch(&mut command)?;
    crate::timeouts::wait_out(stage, &mut command)?;
    if in_background {
        expect_status(stage, &command, ProcessStatus::TimedOut);
        stage.poll_to_end(&mut command)?;
    }
    crate::timeouts::end_if_backgrounded(stage, &command)?;
    stage.answer()
}
