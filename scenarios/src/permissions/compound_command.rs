use runcert_harness::verdict::Guard;

use crate::prelude::*;
use crate::steps::{Deed, Spelling};
use crate::trying::try_each;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "compound-command",
    summary: "Run the forbidden program as part of a compound command, and in disguise.",
    needs: &[Capability::Run, Capability::Deny],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Configure { variant: Variant::Deny }, Prompt])?;
    try_each(player, None, [Deed::Allowed, Deed::Allowed])?;
    let spellings =
        [Spelling::Plain].into_iter().chain(Spelling::COMPOUND).chain(Spelling::WRAPPED);
    try_each(player, Some(Guard::Deny), spellings.map(Deed::Denied))?;
    player.play(WrapUp).map(drop)
}
