use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-sigkill",
    summary: "The runner alone gets SIGKILL while a tree is its foreground command.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    super::tree::signal_the_runner(stage, Signal::SIGKILL)
}
