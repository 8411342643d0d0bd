use nix::libc;
use runcert_harness::manifest::Launcher;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "launcher-chain",
    summary: "The runner gets SIGTERM while a tree runs behind `sh -c` and, where the host has npm, `npm run`.",
    needs: &[Capability::Run],
    setup: Setup { launcher: Some(Launcher::Chain), ..Setup::USUAL },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::tree::end_the_runner(
        player,
        Kill { signal: Signal::Sigterm },
        EndedBy::RunnerSignal(libc::SIGTERM),
    )
}
