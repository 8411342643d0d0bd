use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "stale-lock",
    summary: "SIGKILL the runner, give its pid to a bystander, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([KILL, ReusePid])?;
    let recovered = session::recover(player);
    player.play(ReleasePid).and(recovered)
}
