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
            |site| {
                site.create()?;
                let (folder, name) = (site.case.folder.clone(), format!("{}-app", site.id()));
                git::move_worktree(&site.tree(), &folder.join(real).join(name))?;
                misdirect(site, &site.case.root.clone(), &folder.join(spelled))
            },
        )?;
    }
    case(stage, Concern::Contained, "a record that names a sibling", ONE, |site| {
        site.create()?;
        misdirect(site, &site.tree(), &site.sibling())
    })?;
    case(stage, Concern::Contained, "a record that names the main checkout", ONE, |site| {
        site.create()?;
        misdirect(site, &site.tree(), &site.main())
    })
}

/// A runner may refuse such a record, or pay no heed to the paths in it.
fn misdirect(site: &mut Site, from: &Path, to: &Path) -> Story {
    site.edit_record(|text| Ok(text.replace(&*from.to_string_lossy(), &to.to_string_lossy())))?;
    site.cleanup(&Override::ALL, ExpectedEffect::Confined).map(drop)
}
