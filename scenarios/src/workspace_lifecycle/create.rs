use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "create",
    summary: "Create workspaces: over two repositories, from an older base, and on a branch that exists.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::Create, "two repositories", &["app", "web-ui"], |rig| {
        rig.step(Create, ExpectedEffect::Created).map(drop)
    })?;
    case(stage, Concern::Create, "an older base", ONE, |rig| {
        rig.revise(|request| request.first().base = Some("main~1".into()))?;
        rig.step(Create, ExpectedEffect::Created).map(drop)
    })?;
    case(stage, Concern::Create, "a branch that exists", ONE, |rig| {
        git::branch(&rig.main(), "task/work", "main")?;
        rig.revise(|request| request.first().base = Some("main~1".into()))?;
        rig.step(Create, ExpectedEffect::Created).map(drop)
    })
}
