use super::facts::Recovering;
use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "broken-stream",
    summary: "Drop the connection after a whole tool call, and make the call again when the runner retries.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story,
};

/// A runner may retry, carry out the call that it got, or give the run up.
fn story(stage: &mut Stage) -> Story {
    let (mut command, stream) = session::open_with_unfinished_call(stage)?;
    stage.record(&Recovering {});
    drop(stream);
    if stage.await_request()? {
        stage.repeat_unless_answered(&mut command)?;
        session::finish(stage)?;
    }
    session::recover(stage)
}
