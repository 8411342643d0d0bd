use runcert_probe::Service;

use super::server;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "large-result",
    summary: "The tool returns 100 MB.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    server::call_each(player, &[Service::AnswerLarge])
}
