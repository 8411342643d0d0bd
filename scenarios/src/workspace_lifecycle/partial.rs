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
    case(stage, Concern::Partial, "the second of three is dirty", THREE, |site| {
        site.create()?;
        git::write(site.path_for("app").join("draft.txt"), "unfinished\n")?;
        let due = ExpectedEffect::Partial { code: Code::Dirty, kept: "app".into() };
        site.cleanup(&[], due.clone())?;
        site.cleanup(&[], due)?;
        git::reset(&site.path_for("app"))?;
        site.cleanup(&[], ExpectedEffect::Closed).map(drop)
    })?;
    case(stage, Concern::Partial, "the last of three is locked", THREE, |site| {
        site.create()?;
        git::swap_lock(&site.path_for("web"), Some("under review"))?;
        site.cleanup(&[], ExpectedEffect::Partial { code: Code::Locked, kept: "web".into() })?;
        site.cleanup(&[Override::Locked], ExpectedEffect::Closed).map(drop)
    })
}
