use super::replies::brief;
use crate::prelude::*;
use crate::steps::Dress;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "repeated-id",
    summary: "Three replies in a row give their different calls the same id, as some providers do.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    for _ in 0..3 {
        player.play_all([
            EnsureTurn,
            brief(1, Dress { id: Some("call_0".into()), ..Dress::default() }),
        ])?;
    }
    player.play(WrapUp).map(drop)
}
