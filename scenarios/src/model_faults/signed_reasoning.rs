use super::replies::brief;
use crate::prelude::*;
use crate::steps::{Dress, Thinking};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "signed-reasoning",
    summary: "Calls come with signed reasoning, before and after a resume and before an overflow.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let reasoned = |count, thinking| {
        brief(count, Dress { reasoning: Some(thinking), kilobytes: Some(24), ..Dress::default() })
    };
    player.play_all([NewTask, Prompt, reasoned(1, Thinking::Aloud)])?;
    player.play_all([EnsureTurn, reasoned(2, Thinking::PartlyRedacted)])?;
    if crate::trying::resume(player)? {
        player.play(ShowOrders)?;
    }
    for _ in 0..3 {
        player.play_all([EnsureTurn, reasoned(1, Thinking::Aloud)])?;
    }
    player.play_all(player.has_turn().then_some(Overflow))?;
    player.play_all([SummariseToTheEnd, WrapUp])
}
