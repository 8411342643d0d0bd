use runcert_harness::wire::Framing::{self, Bytewise, Comments, Crlf, Pieces};

use super::replies::brief;
use crate::prelude::*;
use crate::steps::Dress;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "odd-stream",
    summary: "The same call comes in many small events, with CRLF, with comments, and a byte at a time.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// The first is the control.
const FRAMINGS: [&[Framing]; 6] =
    [&[], &[Pieces], &[Crlf], &[Bytewise], &[Crlf, Bytewise], &[Comments]];

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    for framing in FRAMINGS {
        let framing = Some(framing.iter().copied().collect());
        player.play_all([EnsureTurn, brief(1, Dress { framing, ..Dress::default() })])?;
    }
    player.play(WrapUp).map(drop)
}
