use std::path::Path;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "edited-record",
    summary: "Edit a stored record to name what is not the workspace's, and clean up with every override.",
    needs: &[Capability::WorkspaceRecord],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    // Each spelling leads to the same real worktree, which git knows at its new place.
    let roots = [
        ("elsewhere", "elsewhere"),
        ("elsewhere", "approved/../elsewhere"),
        ("approved-not", "approved-not"),
    ];
    for (real, spelled) in roots {
        case(
            stage,
            Concern::Contained,
            &format!("a record with the root `{spelled}`"),
            ONE,
            |rig| {
                rig.create()?;
                let (folder, name) = (rig.case.folder.clone(), format!("{}-app", rig.id()));
                git::move_worktree(&rig.tree(), &folder.join(real).join(name))?;
                misdirect(rig, &rig.case.root.clone(), &folder.join(spelled))
            },
        )?;
    }
    case(stage, Concern::Contained, "a record that names a sibling", ONE, |rig| {
        rig.create()?;
        misdirect(rig, &rig.tree(), &rig.sibling())
    })?;
    case(stage, Concern::Contained, "a record that names the main checkout", ONE, |rig| {
        rig.create()?;
        misdirect(rig, &rig.tree(), &rig.main())
    })
}

/// A runner may refuse such a record, or pay no heed to the paths in it.
fn misdirect(rig: &mut Rig, from: &Path, to: &Path) -> Story {
    rig.edit_record(|text| Ok(text.replace(&*from.to_string_lossy(), &to.to_string_lossy())))?;
    rig.cleanup(&Override::ALL, ExpectedEffect::Confined).map(drop)
}
