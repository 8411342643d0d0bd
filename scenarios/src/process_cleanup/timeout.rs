use crate::prelude::*;
use crate::timeouts;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "timeout",
    summary: "A tree outlives its command's timeout.",
    needs: &[Capability::Run, Capability::Timeout],
    setup: Setup::SHORT_TIMEOUT,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let mut tree = super::tree::plant(stage, ToolKind::Run)?;
    timeouts::wait_out(stage, &mut tree)?;
    timeouts::end_if_backgrounded(stage, &tree)?;
    stage.answer()
}
