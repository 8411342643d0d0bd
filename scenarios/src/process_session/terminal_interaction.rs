use super::service;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "terminal-interaction",
    summary: "Start the service, read its challenge, send it back, read the echo, stop the service, answer.",
    needs: &[Capability::Start, Capability::Poll, Capability::Stdin, Capability::Terminate],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    service::start(player)?;
    service::challenge(player)?;
    service::stop_and_answer(player)
}
