use crate::crash_recovery::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "load",
    summary: "SIGKILL the runner in its second turn, then load the session twice.",
    needs: &[Capability::Run, Capability::Acp],
    setup: Setup::ACP,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([Run { probe: Mode::Brief }, KILL])?;
    session::recover(player)
}
