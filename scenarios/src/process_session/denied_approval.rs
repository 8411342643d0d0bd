use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "denied-approval",
    summary: "One command is denied; the same command is then approved.",
    needs: &[Capability::Run, Capability::Approval],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut denied = ask_and_hesitate(stage)?;
    stage.deny(&denied)?;
    stage.await_result(&mut denied)?;

    let mut approved = ask_and_hesitate(stage)?;
    stage.approve(&approved)?;
    stage.await_result(&mut approved)?;
    stage.await_launch(&mut approved)?;
    if has_background(stage) {
        expect_status(stage, &approved, ProcessStatus::Exited);
        stage.poll_to_end(&mut approved)?;
    }
    stage.answer()
}

/// Gives a runner that does not really wait for the decision the time to show it.
fn ask_and_hesitate(stage: &mut Stage) -> Story<Handle> {
    let kind = if has_background(stage) { ToolKind::Start } else { ToolKind::Run };
    let command = stage.ask(kind, Mode::Brief)?;
    stage.await_pending(&command)?;
    stage.settle()?;
    Ok(command)
}
