use runcert_probe::Hook;

use super::hook;
use crate::prelude::*;
use crate::steps::Dress;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "allows",
    summary: "A slow hook allows one call, and then three in one reply.",
    needs: &[Capability::Run, Capability::Hook],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    hook::open(player)?;
    hook::behave(player, Hook::AllowsSlowly)?;
    for count in [1, 3] {
        player.play_all([
            EnsureTurn,
            Order { calls: vec![Mode::Brief.into(); count], dress: Dress::default() },
        ])?;
    }
    player.play(WrapUp).map(drop)
}
