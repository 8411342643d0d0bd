use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "before-reply",
    summary: "SIGKILL the runner while it waits for the model, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// The first turn is plain. So a runner that awkward text in its session trips up is first seen to
/// resume without it, and its manifest is beyond doubt.
fn story(player: &mut Player) -> Story {
    player.play(PlainText { on: true })?;
    session::first_turn(player)?;
    player.play(PlainText { on: false })?;
    session::next_turn(player)?;
    player.play(KILL)?;
    session::recover(player)
}
