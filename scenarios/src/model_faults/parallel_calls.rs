use super::replies::marred;
use crate::prelude::*;
use crate::steps::{Dress, Mar};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "parallel-calls",
    summary: "One reply has several calls, of which the first is the slowest; another has a failing and an unknown one among them.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let fails = Mode::Stderr { fails: true };
    let replies = [
        (vec![Mode::Slow.into(), Mode::Brief.into(), Mode::Brief.into()], None),
        (vec![Mode::Brief.into(), Mode::Slow.into(), Mode::Brief.into()], Some(0)),
        (vec![Mode::Slow.into(), fails.into(), Mode::Brief.into()], None),
        (vec![Mode::Brief.into(), marred(Mar::UnknownTool), Mode::Brief.into()], None),
    ];
    player.play(Prompt)?;
    for (calls, kilobytes) in replies {
        player.play_all([
            EnsureTurn,
            Order { calls, dress: Dress { kilobytes, ..Dress::default() } },
        ])?;
    }
    player.play(WrapUp).map(drop)
}
