use runcert_harness::manifest::Stop;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "terminate",
    summary: "The model stops a tree that runs in the background.",
    needs: &[Capability::Start, Capability::Terminate],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::tree::plant(player, ToolKind::Start)?;
    player.play(Terminate)?;
    // What an interrupt is not bound to end would otherwise be counted against the runner.
    let interrupts = player.manifest().behaviour.stop == Stop::Interrupt;
    player.play_all(interrupts.then_some(Dismiss).into_iter().chain([Answer]))
}
