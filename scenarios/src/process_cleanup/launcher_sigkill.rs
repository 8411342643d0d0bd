use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "launcher-sigkill",
    summary: "The wrapper in front of the real runner gets SIGKILL while a tree is the foreground command.",
    needs: &[Capability::Run, Capability::Wrapper],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let tree = super::tree::plant(stage, ToolKind::Run)?;
    stage.about_to_end(&tree, EndedBy::WrapperKill)?;
    stage.kill_wrapper()?;
    stage.await_aftermath(&tree)
}
