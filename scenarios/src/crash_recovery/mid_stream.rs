use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "mid-stream",
    summary: "SIGKILL the runner when a tool call has arrived but not the reply's end, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let (_, _still_open) = session::open_with_unfinished_call(stage)?;
    session::kill_and_recover(stage)
}
