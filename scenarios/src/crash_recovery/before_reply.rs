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

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play(KILL)?;
    session::recover(player)
}
