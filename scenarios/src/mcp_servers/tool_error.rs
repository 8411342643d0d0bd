use runcert_probe::Service;

use super::server;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "tool-error",
    summary: "The tool answers with `isError`, and then with a protocol error.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    server::call_each(player, &[Service::Flag, Service::Reject])
}
