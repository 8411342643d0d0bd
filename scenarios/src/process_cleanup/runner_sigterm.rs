use nix::libc;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-sigterm",
    summary: "The runner alone gets SIGTERM while a tree is its foreground command.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::tree::end_the_runner(
        player,
        Kill { signal: Signal::Sigterm },
        EndedBy::RunnerSignal(libc::SIGTERM),
    )
}
