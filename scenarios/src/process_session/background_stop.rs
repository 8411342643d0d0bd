use super::service::Service;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "background-stop",
    summary: "Start the service, see it ready, stop it, answer.",
    needs: &[Capability::Start, Capability::Poll, Capability::Terminate],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut service = Service::start(stage)?;
    service.poll_until_ready(stage)?;
    service.stop_and_poll_until_stopped(stage)?;
    stage.answer()
}
