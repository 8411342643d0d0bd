use crate::prelude::*;
use runcert_harness::manifest::Launcher;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "launcher-chain",
    summary: "The runner gets SIGTERM while a tree runs behind `sh -c` and, where the host has npm, `npm run`.",
    needs: &[Capability::Run],
    setup: Setup { launcher: Some(Launcher::Chain), ..Setup::USUAL },
    story,
};

fn story(stage: &mut Stage) -> Story {
    super::tree::signal_the_runner(stage, Signal::SIGTERM)
}
