use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "before-reply",
    summary: "SIGKILL the runner while it waits for the model, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    session::open(stage)?;
    session::kill_and_recover(stage)
}
