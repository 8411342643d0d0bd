use runcert_probe::{Server, Service};

use super::server::{self, SERVER};
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "held-pipe",
    summary: "The server starts a detached child, which still holds its stdout when the run is to end.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    server::install(player, Server::Plain)?;
    server::call(player, Service::LeaveChild)?;
    let ended = player.play_all([Settle, WrapUp]);
    // Whether the holder is cleaned up is the business of other scenarios.
    player.play(Dismiss.about(SERVER)).and(ended)
}
