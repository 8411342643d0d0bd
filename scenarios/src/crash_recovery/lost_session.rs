use super::session::{self, Turn};
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "lost-session",
    summary: "Finish a turn, empty the runner's logs and resume. Then remove them, and resume again.",
    needs: &[Capability::Run, Capability::Resume, Capability::StateLogs],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A runner that syncs all it writes loses nothing in `empty-state`, and so is never asked this.
fn story(player: &mut Player) -> Story {
    if let Some(reason) = session::lacks_follow_up(player) {
        return player.play(Skip { reason: reason.to_owned() }).map(drop);
    }
    session::first_turn(player)?;
    for (resume, damage) in [(1, Damage::LogsEmptied), (2, Damage::LogsRemoved)] {
        player.play_all([Close, Act::Damage { damage }, ExpectRecovery])?;
        session::resume(player, resume, Turn::Work)?;
    }
    session::resume(player, 3, Turn::Talk)?;
    player.play(Recovered).map(drop)
}
