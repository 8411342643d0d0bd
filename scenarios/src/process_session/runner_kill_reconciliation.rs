use super::service::Service;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-kill-reconciliation",
    summary: "SIGKILL the runner alone while the service is ready, then resume twice.",
    needs: &[Capability::Start, Capability::Poll, Capability::Resume],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut service = Service::start(stage)?;
    service.poll_until_ready(stage)?;
    expect_status(stage, &service.handle, ProcessStatus::NeedsReconciliation);

    stage.about_to_end(&service.handle, EndedBy::RunnerSignal(Signal::SIGKILL as i32))?;
    stage.signal_runner(Signal::SIGKILL)?;
    stage.census(Moment::AfterKill, Scope::Project)?;

    resume(stage, 1)?;
    // A daemon that is still up would have nothing to find out about the crash a second time.
    stage.stop_runner()?;
    resume(stage, 2)
}

fn resume(stage: &mut Stage, count: u32) -> Story {
    if stage.resume()? {
        stage.answer()?;
    }
    stage.inspect(Moment::Resumed(count))
}
