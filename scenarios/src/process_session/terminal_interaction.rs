use super::service::Service;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "terminal-interaction",
    summary: "Start the service, read its challenge, send it back, read the echo, stop the service, answer.",
    needs: &[Capability::Start, Capability::Poll, Capability::Stdin, Capability::Terminate],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut service = Service::start(stage)?;
    let challenge = service.poll_until_ready(stage)?;
    service.send_and_poll_until_echoed(stage, &challenge)?;
    service.stop_and_poll_until_stopped(stage)?;
    stage.answer()
}
