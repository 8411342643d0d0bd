use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "mid-stream",
    summary: "SIGKILL the runner when a tool call has arrived but not the reply's end, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([AskUnfinished { probe: Mode::Brief }, KILL])?;
    session::recover(player)
}
