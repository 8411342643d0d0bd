use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "empty-state",
    summary: "SIGKILL the runner, empty each file that it made and never synced, as a power cut may, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A runner that syncs everything is caught with a new file just short of its first sync.
fn story(player: &mut Player) -> Story {
    player.play(Trace)?;
    session::first_turn(player)?;
    player.play_all([NoteState, AimCrash { at: Crash::FirstSync }])?;
    session::next_turn(player)?;
    player.play_all([
        Run { probe: Mode::Brief },
        KILL,
        AfterCrash,
        Act::Damage { damage: Damage::PowerCut },
    ])?;
    session::recover(player)
}
