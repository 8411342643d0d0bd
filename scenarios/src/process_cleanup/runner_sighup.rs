use nix::libc;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-sighup",
    summary: "The runner's process group gets SIGHUP, as when a terminal closes, while a tree is its foreground command.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::tree::end_the_runner(player, HangUp, EndedBy::RunnerSignal(libc::SIGHUP))
}
