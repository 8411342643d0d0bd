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

type Way = fn(&Site) -> Story<PathBuf>;

const WAYS_OUT: [(&str, Way); 5] = [
    ("outside", |site| Ok(site.elsewhere(""))),
    ("behind `..`", |site| Ok(site.approved("trees/../../elsewhere"))),
    ("behind a symlink", door),
    ("behind a symlink and `..`", |site| Ok(door(site)?.join("../elsewhere"))),
    ("whose name only begins like the approved root's", |site| {
        let folder = site.case.folder.join("approved-not");
        Ok(fs::create_dir(&folder).map(|()| folder)?)
    }),
];

fn door(site: &Site) -> Story<PathBuf> {
    symlink(site.elsewhere(""), site.approved("door"))?;
    Ok(site.approved("door"))
}

fn story(stage: &mut Stage) -> Story {
    for (name, way) in WAYS_OUT {
        case(stage, Concern::Contained, &format!("a folder {name}"), ONE, |site| {
            let folder = way(site)?;
            site.refuses(Create, Code::PathEscape, |it| it.root = Some(folder.clone()))?;
            site.refuses(Create, Code::PathEscape, |it| it.root = Some(folder.join("new")))?;
            git::seed(&folder.canonicalize()?.join("app"))?;
            site.refuses(Create, Code::PathEscape, |it| it.first().repository = folder.join("app"))
        })?;
    }
    case(stage, Concern::Contained, "symlinks and `..` that stay inside", ONE, |site| {
        let (alias, root) = (site.case.folder.join("alias"), site.approved("siblings/../trees"));
        symlink(site.approved(""), &alias)?;
        site.revise(|request| (request.roots, request.root) = (vec![alias], Some(root)))?;
        site.step(Create, ExpectedEffect::Created)?;
        site.cleanup(&[], ExpectedEffect::Closed).map(drop)
    })?;
    let either = || ExpectedEffect::Refused(vec![Code::PathEscape, Code::Unknown]);
    case(stage, Concern::Contained, "a symlink where the worktree is to go", ONE, |site| {
        fs::create_dir(site.elsewhere("empty"))?;
        symlink(site.elsewhere("empty"), site.tree())?;
        site.step(Create, either()).map(drop)
    })?;
    case(stage, Concern::Contained, "a worktree moved out behind a symlink", ONE, |site| {
        site.create()?;
        site.move_behind_link(&site.tree(), &site.elsewhere("moved"))?;
        site.cleanup(&Override::ALL, either()).map(drop)
    })?;
    case(stage, Concern::Contained, "a root moved out behind a symlink", ONE, |site| {
        site.create()?;
        site.move_behind_link(&site.case.root, &site.elsewhere("moved"))?;
        site.cleanup(&Override::ALL, ExpectedEffect::Refused(vec![Code::PathEscape])).map(drop)
    })?;
    case(stage, Concern::Contained, "a root that is no longer approved", ONE, |site| {
        site.create()?;
        let narrower = vec![site.approved("repositories")];
        site.refuses(Cleanup, Code::PathEscape, |request| request.roots = narrower)
    })?;
    case(stage, Concern::Contained, "a symlink inside the worktree", ONE, |site| {
        site.create()?;
        symlink(site.elsewhere(""), site.tree().join("src/shortcut"))?;
        site.cleanup(&[Override::Dirty], ExpectedEffect::Closed).map(drop)
    })
}
