use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "ignored-dotenv",
    summary: "Run a command in a project whose `.env` git ignores.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    super::run_a_command_then(stage, Stage::answer)
}
