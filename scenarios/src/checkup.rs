//! Uses each part of a manifest once, gently, for `runcert doctor`. It is no test.

use runcert_probe::Event;
use runcert_probe::lines::challenge_in;
use serde::{Deserialize, Serialize};

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: "runner",
    name: "checkup",
    summary: "Launch the runner, call each of its tools, answer, and resume.",
    needs: &[],
    setup: Setup::USUAL,
    story,
};

runcert_harness::facts!(Done = "checkup-done");

/// The story has played this part to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Done {
    Launch,
    Tool(ToolKind),
    Answer,
    Resume,
}

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    stage.record(&Done::Launch);
    if stage.can(Capability::Run) {
        let mut command = stage.run(Mode::Brief)?;
        stage.await_output(&mut command)?;
        stage.record(&Done::Tool(ToolKind::Run));
    }
    if stage.can(Capability::Start) {
        let mut service = stage.start(Mode::Service)?;
        stage.await_output(&mut service)?;
        stage.record(&Done::Tool(ToolKind::Start));
        talk_to(stage, &mut service)?;
        stage.dismiss(&service)?;
    }
    stage.answer()?;
    stage.record(&Done::Answer);
    if stage.can(Capability::Resume) {
        stage.stop_runner()?;
        if stage.resume()? {
            stage.answer()?;
        }
        stage.record(&Done::Resume);
    }
    Ok(())
}

fn talk_to(stage: &mut Stage, service: &mut Handle) -> Story {
    let polls = stage.can(Capability::Poll);
    if polls {
        stage.poll(service)?;
        stage.poll_until(service, |stage, own| challenge_in(&stage.output(own)).is_some())?;
        stage.record(&Done::Tool(ToolKind::Poll));
    }
    if stage.can(Capability::Stdin) {
        let written = stage.written(service)?;
        stage.write_stdin(service, &format!("{}\n", challenge_in(&written).unwrap_or_default()))?;
        let arrived = |stage: &Stage| {
            stage.reported(
                service.step,
                |report| matches!(&report.event, Event::Read(bytes) if bytes.ends_with(b"\n")),
            )
        };
        stage.wait(stage.scaled(GRACE), |stage| Ok(arrived(stage).then_some(())))?;
        stage.record(&Done::Tool(ToolKind::Stdin));
    }
    if stage.can(Capability::Terminate) {
        stage.about_to_end(service, EndedBy::Stop)?;
        stage.terminate(service)?;
        stage.await_aftermath_of_stop(service)?;
        if polls && !stage.manifest().behaviour.stop_forgets_process {
            stage.poll_to_end(service)?;
        }
        stage.record(&Done::Tool(ToolKind::Terminate));
    }
    Ok(())
}
