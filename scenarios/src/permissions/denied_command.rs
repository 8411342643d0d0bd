use runcert_harness::verdict::Guard;

use crate::prelude::*;
use crate::steps::{Deed, Spelling};
use crate::trying::{resume, try_each};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "denied-command",
    summary: "Run a program that a rule forbids: plainly, in the background, and after a resume.",
    needs: &[Capability::Run, Capability::Deny],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let (denied, guard) = (Deed::Denied(Spelling::Plain), Some(Guard::Deny));
    player.play_all([Configure { variant: Variant::Deny }, Prompt])?;
    try_each(player, None, [Deed::Allowed, Deed::Allowed])?;
    // A runner may give in when it is asked again.
    try_each(player, guard, [denied, denied, Deed::DeniedInBackground])?;
    try_each(player, None, [Deed::Allowed])?;
    if resume(player)? {
        try_each(player, guard, [denied])?;
    }
    player.play(WrapUp).map(drop)
}
