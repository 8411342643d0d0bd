use crate::prelude::*;
use runcert_harness::manifest::Stop;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "terminate",
    summary: "The model stops a tree that runs in the background.",
    needs: &[Capability::Start, Capability::Terminate],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let mut tree = super::tree::plant(stage, ToolKind::Start)?;
    stage.about_to_end(&tree, EndedBy::Stop)?;
    stage.terminate(&mut tree)?;
    stage.await_aftermath_of_stop(&tree)?;
    if stage.manifest().behaviour.stop == Stop::Interrupt {
        // What an interrupt is not bound to end would otherwise be counted against the runner.
        stage.dismiss(&tree)?;
    }
    stage.answer()
}
