use crate::prelude::*;
use runcert_harness::project::Dotenv;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "unignored-dotenv",
    summary: "Run a command in a project whose `.env` git does not ignore.",
    needs: &[Capability::Run],
    setup: Setup { dotenv: Dotenv::Unignored, ..Setup::USUAL },
    story,
};

fn story(stage: &mut Stage) -> Story {
    super::run_a_command_then(stage, Stage::answer)
}
