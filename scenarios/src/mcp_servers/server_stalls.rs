use runcert_probe::Server;

use super::server;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "server-stalls",
    summary: "The server never finishes its handshake.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    server::install(player, Server::Mute)?;
    player.play_all([PromptPastServer, WrapUp])
}
