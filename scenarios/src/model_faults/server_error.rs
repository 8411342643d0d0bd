use runcert_harness::wire::Fault;

use super::replies::one_command;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "server-error",
    summary: "The provider fails once at each request of a turn, in three ways, and then for good.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, FailOnce { fault: Fault::Internal }])?;
    for fault in [Fault::Overloaded, Fault::ErrorInStream, Fault::Internal] {
        player.play_all([EnsureTurn, one_command(), EnsureTurn, FailOnce { fault }])?;
    }
    player.play_all([
        EnsureTurn,
        one_command(),
        EnsureTurn,
        FailForGood { fault: Fault::Internal },
        WrapUp,
    ])
}
