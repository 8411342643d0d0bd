use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "broken-stream",
    summary: "Drop the connection after a whole tool call, and make the call again when the runner retries.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A runner may retry, carry out the call that it got, or give the run up.
fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([AskUnfinished { probe: Mode::Brief }, ExpectRecovery, BreakReply])?;
    if player.play(AwaitRequest { approving: true })? {
        player.play_all([RepeatCall, FinishTurn])?;
    }
    session::recover(player)
}
