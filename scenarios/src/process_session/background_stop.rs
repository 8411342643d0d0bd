use super::service;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "background-stop",
    summary: "Start the service, see it ready, stop it, answer.",
    needs: &[Capability::Start, Capability::Poll, Capability::Terminate],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    service::start(player)?;
    service::stop_and_answer(player)
}
