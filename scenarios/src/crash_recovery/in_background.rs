use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "in-background",
    summary: "SIGKILL the runner while a command runs in the background, then resume twice.",
    needs: &[Capability::Run, Capability::Start, Capability::Resume],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// The saved session says that the command runs, and no end of it will ever be reported.
fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([
        Start { probe: Mode::Linger },
        AwaitProbe { sign: Sign::Output },
        Settle,
        KILL,
        Abandon,
    ])?;
    session::recover(player)
}
