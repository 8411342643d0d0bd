use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "double-resume",
    summary: "SIGKILL the runner, launch two resumes at once, then resume twice more.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([KILL, ExpectRecovery, ResumeTwice])?;
    session::recover(player)
}
