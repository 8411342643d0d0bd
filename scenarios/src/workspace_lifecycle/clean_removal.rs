use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "clean-removal",
    summary: "Add a worktree and remove it unchanged, under plain and awkward repository ids.",
    needs: &[Capability::Worktrees],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    for id in ["app", "my-web-app", "v1.2_x-"] {
        case(stage, Concern::CleanRemoval, &format!("the repository `{id}`"), &[id], |rig| {
            rig.create()?;
            rig.cleanup(&[], ExpectedEffect::Gone).map(drop)
        })?;
    }
    Ok(())
}
