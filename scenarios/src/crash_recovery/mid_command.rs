use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "mid-command",
    summary: "SIGKILL the runner while a command runs, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    session::open(stage)?;
    let mut command = stage.begin(ToolKind::Run, Mode::Linger)?;
    stage.await_output(&mut command)?;
    // A runner that saves the call a moment late gets that moment; the sweep does not give it.
    stage.settle()?;
    stage.signal_runner(Signal::SIGKILL)?;
    stage.census(Moment::AfterKill, Scope::Project)?;
    stage.dismiss(&command)?;
    session::recover(stage)
}
