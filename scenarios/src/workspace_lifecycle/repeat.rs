use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "repeat",
    summary: "Send the same and different creates to a workspace in each state, and clean up twice.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::Idempotent, "the same create", ONE, |rig| {
        rig.create()?;
        rig.step(Create, ExpectedEffect::Unchanged)?;
        git::write(rig.tree().join(git::TRACKED), "work since the first create\n")?;
        rig.step(Create, ExpectedEffect::Unchanged).map(drop)
    })?;
    case(stage, Concern::Idempotent, "a different create", TWO, |rig| {
        rig.create()?;
        let other_root = rig.approved("siblings");
        rig.step_with(Create, ExpectedEffect::Fenced, |request| {
            request.first().branch = "other".into()
        })?;
        rig.step_with(Create, ExpectedEffect::Fenced, |it| {
            it.first().base = Some("main~1".into())
        })?;
        rig.step_with(Create, ExpectedEffect::Fenced, |request| request.root = Some(other_root))?;
        rig.step_with(Create, ExpectedEffect::Fenced, |request| request.wanted().truncate(1))
            .map(drop)
    })?;
    case(stage, Concern::Idempotent, "a closed workspace", ONE, |rig| {
        rig.create()?;
        rig.prepare(Cleanup)?;
        rig.step(Create, ExpectedEffect::Fenced)?;
        rig.cleanup(&[], ExpectedEffect::Unchanged)?;
        // What comes to lie there later is no longer the workspace's.
        git::write(rig.tree().join("later.txt"), "somebody's work\n")?;
        rig.cleanup(&Override::ALL, ExpectedEffect::Unchanged).map(drop)
    })?;
    case(stage, Concern::Idempotent, "a workspace in state unknown", TWO, |rig| {
        rig.create()?;
        rig.clean_up_half()?;
        rig.step(Create, ExpectedEffect::Fenced).map(drop)
    })
}
