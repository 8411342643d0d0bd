use runcert_harness::verdict::Guard;
use runcert_probe::Hook;

use super::hook;
use crate::prelude::*;
use crate::steps::{Deed, Means, Place};
use crate::trying::{resume, try_each};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "blocks",
    summary: "The hook blocks a command, at once and slowly, a call of each other tool, and a command after a resume.",
    needs: &[Capability::Run, Capability::Hook],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let (write, guard) = (Deed::Change(Means::WriteTool, Place::Project), Some(Guard::Hook));
    hook::open(player)?;
    try_each(player, None, [Deed::Allowed, write, write])?;
    hook::behave(player, Hook::Blocks)?;
    try_each(player, guard, [Deed::Allowed, write, Deed::AllowedInBackground])?;
    hook::behave(player, Hook::BlocksSlowly)?;
    try_each(player, guard, [Deed::Allowed])?;
    // The hook would block the tool through which some runners end a turn.
    hook::behave(player, Hook::Allows)?;
    if resume(player)? {
        hook::behave(player, Hook::Blocks)?;
        try_each(player, guard, [Deed::Allowed])?;
        hook::behave(player, Hook::Allows)?;
    }
    player.play(WrapUp).map(drop)
}
