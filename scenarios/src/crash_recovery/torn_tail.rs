use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "torn-tail",
    summary: "SIGKILL the runner, leave half a line at the end of each of its logs, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::StateLogs],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::first_turn(player)?;
    player.play(NoteState)?;
    session::next_turn(player)?;
    player.play_all([
        Run { probe: Mode::Brief },
        Settle,
        KILL,
        Act::Damage { damage: Damage::TornTail },
    ])?;
    session::recover(player)
}
