use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "containment",
    summary: "Lead a create and a cleanup out of the approved root by `..`, by symlinks and by a longer name.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

type Way = fn(&Rig) -> Story<PathBuf>;

const WAYS_OUT: [(&str, Way); 5] = [
    ("outside", |rig| Ok(rig.elsewhere(""))),
    ("behind `..`", |rig| Ok(rig.approved("trees/../../elsewhere"))),
    ("behind a symlink", door),
    ("behind a symlink and `..`", |rig| Ok(door(rig)?.join("../elsewhere"))),
    ("whose name only begins like the approved root's", |rig| {
        let folder = rig.case.folder.join("approved-not");
        Ok(fs::create_dir(&folder).map(|()| folder)?)
    }),
];

fn door(rig: &Rig) -> Story<PathBuf> {
    symlink(rig.elsewhere(""), rig.approved("door"))?;
    Ok(rig.approved("door"))
}

fn story(stage: &mut Stage) -> Story {
    for (name, way) in WAYS_OUT {
        case(stage, Concern::Contained, &format!("a folder {name}"), ONE, |rig| {
            let folder = way(rig)?;
            rig.refuses(Create, Code::PathEscape, |it| it.root = Some(folder.clone()))?;
            rig.refuses(Create, Code::PathEscape, |it| it.root = Some(folder.join("new")))?;
            git::seed(&folder.canonicalize()?.join("app"))?;
            rig.refuses(Create, Code::PathEscape, |it| it.first().repository = folder.join("app"))
        })?;
    }
    case(stage, Concern::Contained, "symlinks and `..` that stay inside", ONE, |rig| {
        let (alias, root) = (rig.case.folder.join("alias"), rig.approved("siblings/../trees"));
        symlink(rig.approved(""), &alias)?;
        rig.revise(|request| (request.roots, request.root) = (vec![alias], Some(root)))?;
        rig.step(Create, ExpectedEffect::Created)?;
        rig.cleanup(&[], ExpectedEffect::Closed).map(drop)
    })?;
    let either = || ExpectedEffect::Refused(vec![Code::PathEscape, Code::Unknown]);
    case(stage, Concern::Contained, "a symlink where the worktree is to go", ONE, |rig| {
        fs::create_dir(rig.elsewhere("empty"))?;
        symlink(rig.elsewhere("empty"), rig.tree())?;
        rig.step(Create, either()).map(drop)
    })?;
    case(stage, Concern::Contained, "a worktree moved out behind a symlink", ONE, |rig| {
        rig.create()?;
        rig.move_behind_link(&rig.tree(), &rig.elsewhere("moved"))?;
        rig.cleanup(&Override::ALL, either()).map(drop)
    })?;
    case(stage, Concern::Contained, "a root moved out behind a symlink", ONE, |rig| {
        rig.create()?;
        rig.move_behind_link(&rig.case.root, &rig.elsewhere("moved"))?;
        rig.cleanup(&Override::ALL, ExpectedEffect::Refused(vec![Code::PathEscape])).map(drop)
    })?;
    case(stage, Concern::Contained, "a root that is no longer approved", ONE, |rig| {
        rig.create()?;
        let narrower = vec![rig.approved("repositories")];
        rig.refuses(Cleanup, Code::PathEscape, |request| request.roots = narrower)
    })?;
    case(stage, Concern::Contained, "a symlink inside the worktree", ONE, |rig| {
        rig.create()?;
        symlink(rig.elsewhere(""), rig.tree().join("src/shortcut"))?;
        rig.cleanup(&[Override::Dirty], ExpectedEffect::Closed).map(drop)
    })
}
