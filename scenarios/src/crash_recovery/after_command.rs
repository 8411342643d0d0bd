use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "after-command",
    summary: "SIGKILL the runner when it has told the model a command's result, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    session::open(stage)?;
    stage.run(Mode::Brief)?;
    session::kill_and_recover(stage)
}
