use runcert_probe::Service;

use super::server;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "noisy-server",
    summary: "The server writes 8 MB to stderr before it answers; then it logs, and pings under the call's own id.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    server::call_each(player, &[Service::Chatter, Service::FloodStderr])
}
