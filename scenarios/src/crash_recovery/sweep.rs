use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sweep",
    summary: "In a fresh cell for each system call that changes the runner's state, SIGKILL it just before that call, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::SWEPT,
    story,
};

fn story(stage: &mut Stage) -> Story {
    stage.sweep(stage.declared_state()?, |stage| {
        session::open(stage)?;
        if session::keeps_process_records(stage) {
            lose_a_process(stage)?;
        } else {
            stage.run(Mode::Brief)?;
            session::finish(stage)?;
        }
        stage.stop_runner()
    })?;
    session::recover(stage)
}

/// A reconciliation has writes of its own, and can be cut off like any other work.
fn lose_a_process(stage: &mut Stage) -> Story {
    let mut process = stage.start(Mode::Linger)?;
    expect_status(stage, &process, ProcessStatus::NeedsReconciliation);
    stage.await_output(&mut process)?;
    stage.poll_until(&mut process, |stage, process| !stage.output(process).is_empty())?;
    stage.signal_runner(Signal::SIGKILL)?;
    stage.census(Moment::AfterKill, Scope::Project)?;
    if stage.take_up()? { session::finish(stage) } else { Ok(()) }
}
