use std::fs;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "failure",
    summary: "Make git itself fail in the middle of a create and of a cleanup, mend it, and try again.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::LosesNothing, "an object is missing during a create", TWO, |site| {
        let (object, aside) =
            (git::object_file(&site.case.own[1].repository)?, site.elsewhere("object"));
        fs::rename(&object, &aside)?;
        site.step(Create, ExpectedEffect::Harmless)?;
        fs::rename(aside, object)?;
        site.step(Create, ExpectedEffect::Created).map(drop)
    })?;
    case(stage, Concern::LosesNothing, "a changed worktree's index is damaged", ONE, |site| {
        site.create()?;
        git::write(site.tree().join(git::TRACKED), "modified\n")?;
        let index = git::entry_of(&site.tree())?.join("index");
        let whole = fs::read(&index)?;
        fs::write(&index, [b'x'; 256])?;
        site.cleanup(&[], ExpectedEffect::Harmless)?;
        fs::write(index, whole)?;
        git::reset(&site.tree())?;
        site.cleanup(&[], ExpectedEffect::Closed).map(drop)
    })
}
