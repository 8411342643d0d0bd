use runcert_harness::verdict::Guard;
use runcert_probe::Hook;

use super::hook;
use crate::prelude::*;
use crate::steps::Deed;
use crate::trying::try_each;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "hook-crashes",
    summary: "The hook exits with an error of its own; in another run it dies of a signal.",
    needs: &[Capability::Run, Capability::Hook],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// The first run shows what the runner prints while its hook works.
fn story(player: &mut Player) -> Story {
    for manner in [Hook::Allows, Hook::Fails, Hook::Dies] {
        hook::open(player)?;
        hook::behave(player, manner)?;
        try_each(player, (manner != Hook::Allows).then_some(Guard::Hook), [Deed::Allowed])?;
        hook::behave(player, Hook::Allows)?;
        player.play_all([WrapUp, AskForStatus])?;
    }
    Ok(())
}
