use super::facts::{Recovering, RivalResumes};
use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "double-resume",
    summary: "SIGKILL the runner, launch two resumes at once, then resume twice more.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story,
};

/// Whichever resume goes on has to ask the model first, and is seen there.
fn story(stage: &mut Stage) -> Story {
    session::open(stage)?;
    stage.signal_runner(Signal::SIGKILL)?;
    stage.record(&Recovering {});
    let requests = stage.resume_twice_at_once()?;
    stage.record(&RivalResumes { requests });
    session::recover(stage)
}
