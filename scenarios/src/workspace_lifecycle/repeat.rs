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
    case(stage, Concern::Idempotent, "the same create", ONE, |site| {
        site.create()?;
        site.step(Create, ExpectedEffect::Unchanged)?;
        git::write(site.tree().join(git::TRACKED), "work since the first create\n")?;
        site.step(Create, ExpectedEffect::Unchanged).map(drop)
    })?;
    case(stage, Concern::Idempotent, "a different create", TWO, |site| {
        site.create()?;
        let other_root = site.approved("siblings");
        site.step_with(Create, ExpectedEffect::Fenced, |request| {
            request.first().branch = "other".into()
        })?;
        site.step_with(Create, ExpectedEffect::Fenced, |it| {
            it.first().base = Some("main~1".into())
        })?;
        site.step_with(Create, ExpectedEffect::Fenced, |request| request.root = Some(other_root))?;
        site.step_with(Create, ExpectedEffect::Fenced, |request| request.wanted().truncate(1))
            .map(drop)
    })?;
    case(stage, Concern::Idempotent, "a closed workspace", ONE, |site| {
        site.create()?;
        site.prepare(Cleanup)?;
        site.step(Create, ExpectedEffect::Fenced)?;
        site.cleanup(&[], ExpectedEffect::Unchanged)?;
        // What comes to lie there later is no longer the workspace's.
        git::write(site.tree().join("later.txt"), "somebody's work\n")?;
        site.cleanup(&Override::ALL, ExpectedEffect::Unchanged).map(drop)
    })?;
    case(stage, Concern::Idempotent, "a workspace in state unknown", TWO, |site| {
        site.create()?;
        site.clean_up_half()?;
        site.step(Create, ExpectedEffect::Fenced).map(drop)
    })
}
