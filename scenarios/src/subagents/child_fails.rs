use runcert_harness::wire::Fault;

use super::child;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "child-fails",
    summary: "After two children that finish, the model of a third answers 400 for good.",
    needs: &[Capability::Run, Capability::Subagent],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    [None, None, Some(Fault::BadRequest)]
        .into_iter()
        .try_for_each(|fault| child::errand(player, fault))?;
    player.play(WrapUp).map(drop)
}
