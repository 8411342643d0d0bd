use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "partial",
    summary: "Clean up three worktrees of which one must be refused, clear the cause, and try again.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

const THREE: &[&str] = &["api", "app", "web"];

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::Partial, "the second of three is dirty", THREE, |rig| {
        rig.create()?;
        git::write(rig.path_for("app").join("draft.txt"), "unfinished\n")?;
        let due = ExpectedEffect::Partial { code: Code::Dirty, kept: "app".into() };
        rig.cleanup(&[], due.clone())?;
        rig.cleanup(&[], due)?;
        git::reset(&rig.path_for("app"))?;
        rig.cleanup(&[], ExpectedEffect::Closed).map(drop)
    })?;
    case(stage, Concern::Partial, "the last of three is locked", THREE, |rig| {
        rig.create()?;
        git::swap_lock(&rig.path_for("web"), Some("under review"))?;
        rig.cleanup(&[], ExpectedEffect::Partial { code: Code::Locked, kept: "web".into() })?;
        rig.cleanup(&[Override::Locked], ExpectedEffect::Closed).map(drop)
    })
}
