use crate::prelude::*;
use runcert_harness::manifest::TurnEnd;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "turn-end",
    summary: "The model gives its final answer while a tree runs in the background.",
    needs: &[Capability::Start],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let tree = super::tree::plant(stage, ToolKind::Start)?;
    stage.about_to_end(&tree, EndedBy::TurnEnd)?;
    stage.give_answer()?;
    // A runner that waits for its command is first seen to wait; then the command ends by itself.
    if stage.manifest().behaviour.turn_end == TurnEnd::Waits
        && !stage.run_ends_within(stage.scaled(GRACE))?
    {
        stage.cue(&tree, CUE)?;
    }
    stage.await_run_end()?;
    stage.await_aftermath(&tree)
}
