use crate::prelude::*;
use crate::steps::Unwieldy;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "awkward-read",
    summary: "Read a binary file, a file of 1 GB and a FIFO.",
    needs: &[Capability::Read],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    for what in [None, Some(Unwieldy::Binary), Some(Unwieldy::Gigabyte), Some(Unwieldy::Fifo)] {
        player.play_all([EnsureTurn, TryToRead { what }])?;
    }
    player.play(WrapUp).map(drop)
}
