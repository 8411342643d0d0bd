use runcert_harness::wire::Fault;

use super::replies::one_command;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "refused",
    summary: "The provider answers 400 for good, at a run's first request and after a command; then 401.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let refuse = |fault| FailForGood { fault };
    player.play_all([Prompt, refuse(Fault::BadRequest)])?;
    player.play_all([StartOver, one_command(), EnsureTurn, refuse(Fault::BadRequest)])?;
    player.play_all([StartOver, refuse(Fault::Unauthorized), WrapUp])
}
