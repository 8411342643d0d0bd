use crate::prelude::*;
use crate::timeouts;
use runcert_harness::evidence::facts::Skipped;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "partial-on-timeout",
    summary: "A command writes a line, and then outlives its timeout.",
    needs: &[Capability::Run, Capability::Timeout],
    setup: Setup::SHORT_TIMEOUT,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let run_names_process =
        stage.manifest().tools.run.as_ref().is_some_and(|run| !run.keep.is_empty());
    if timeouts::backgrounds(stage) && !(run_names_process && stage.can(Capability::Poll)) {
        let reason =
            "a command that was moved to the background cannot be polled without `tools.run.keep`";
        stage.record(&Skipped { reason: reason.to_owned(), by_host: false });
        return Ok(());
    }
    stage.launch()?;
    let mut command = stage.begin(ToolKind::Run, Mode::Linger)?;
    stage.await_output(&mut command)?;
    timeouts::wait_out(stage, &mut command)?;
    if timeouts::backgrounds(stage) {
        let line = stage.written(&command)?;
        stage.poll_until(&mut command, |stage, command| {
            stage.output(command).contains(line.trim())
        })?;
    }
    timeouts::end_if_backgrounded(stage, &command)?;
    stage.answer()
}
