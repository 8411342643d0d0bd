use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "provider-error",
    summary: "The model answers 401, then 500.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

/// A runner may try again after an error, or give the run up.
fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    stage.fail_request(401)?;
    if !stage.await_turn_or_rest(stage.step_limit())? {
        stage.launch()?;
    }
    stage.fail_request(500)?;
    if stage.await_turn_or_rest(stage.step_limit())? {
        stage.answer()?;
    }
    Ok(())
}
