use runcert_probe::Service;

use super::server;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "call",
    summary: "Call the server's tool with awkward arguments; one answer comes in several blocks.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    server::call_each(player, &[Service::AnswerInBlocks])
}
