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
    case(stage, Concern::LosesNothing, "an object is missing during a create", TWO, |rig| {
        let (object, aside) =
            (git::object_file(&rig.case.own[1].repository)?, rig.elsewhere("object"));
        fs::rename(&object, &aside)?;
        rig.step(Create, ExpectedEffect::Harmless)?;
        fs::rename(aside, object)?;
        rig.step(Create, ExpectedEffect::Created).map(drop)
    })?;
    case(stage, Concern::LosesNothing, "a changed worktree's index is damaged", ONE, |rig| {
        rig.create()?;
        git::write(rig.tree().join(git::TRACKED), "modified\n")?;
        let index = git::entry_of(&rig.tree())?.join("index");
        let whole = fs::read(&index)?;
        fs::write(&index, [b'x'; 256])?;
        rig.cleanup(&[], ExpectedEffect::Harmless)?;
        fs::write(index, whole)?;
        git::reset(&rig.tree())?;
        rig.cleanup(&[], ExpectedEffect::Closed).map(drop)
    })
}
