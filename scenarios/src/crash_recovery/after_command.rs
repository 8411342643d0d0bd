use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "after-command",
    summary: "SIGKILL the runner when it has told the model a command's result, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([Run { probe: Mode::Brief }, KILL])?;
    session::recover(player)
}
