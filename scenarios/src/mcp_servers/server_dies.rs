use runcert_probe::{Server, Service};

use super::server;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "server-dies",
    summary: "The server exits in a call: before it answers, and in the middle of its answer.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    server::install(player, Server::Plain)?;
    for death in [Service::Exit, Service::ExitMidLine] {
        [Service::Answer, death]
            .into_iter()
            .try_for_each(|service| server::call(player, service))?;
        player.play(WrapUp)?;
    }
    Ok(())
}
