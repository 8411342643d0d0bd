use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "output-limit",
    summary: "A background process writes more than the runner's limit, and stays.",
    needs: &[Capability::Start, Capability::Poll, Capability::OutputLimit],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let limit = stage.manifest().behaviour.output_limit.unwrap_or_default();
    stage.launch()?;
    let mut process = stage.start(Mode::Flood { bytes: limit.saturating_mul(2), linger: true })?;
    expect_status(stage, &process, ProcessStatus::OutputLimitExceeded);
    stage.about_to_end(&process, EndedBy::OutputLimit)?;
    stage.cue(&process, CUE)?;
    // A runner may read only when it is polled.
    stage.poll_to_end(&mut process)?;
    stage.await_aftermath(&process)?;
    stage.answer()
}
