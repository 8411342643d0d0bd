use std::os::unix::fs::symlink;

use super::prelude::*;

const OPERATION: &str = "op-careless";

pub static SCENARIO: Scenario = super::scenario(
    "staging-guard",
    "Register folders that only look like the runner's own, and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let (tmp, outside) = (rig.stage.layout.tmp.clone(), rig.stage.layout.outside());
    // Each of these has all but one of the marks of a staging folder, the root included.
    let root = rig.staging_path(&tmp, "root");
    let own = |parent: &Path, name: &str| rig.staging_path(parent, name);
    let link =
        |name: &str, target: &Path| symlink(target, own(&root, name)).map(|()| own(&root, name));
    let targets = [
        folder("a link's target outside", &own(&outside, "target"))?,
        folder("a link's target inside", &own(&root, "target"))?,
        folder("the target of a link in a removed folder", &own(&outside, "inner-target"))?,
    ];
    let target = |index: usize| Path::new(&targets[index].identity);
    let prefix = &rig.section.staging_prefix;
    let guarded = [
        folder("outside the root", &own(&outside, "folder"))?,
        folder("whose path only begins as the root's", &own(&own(&tmp, "root-2"), "folder"))?,
        folder("that leaves the root by ..", &own(&root.join(".."), "escape"))?,
        folder("without the prefix", &root.join("someones"))?,
        folder("with the prefix in the middle", &root.join(format!("not-{prefix}folder")))?,
        path_to("a link to outside", &link("link-out", target(0))?),
        path_to("a link to inside, with a slash", &link("link-in", target(1))?.join("")),
        folder("below a link", &own(&link("link-above", &outside)?, "below"))?,
    ];
    let removed = [folder("that holds a link", &own(&root, "proper"))?];
    symlink(target(2), own(&root, "proper").join("link"))?;
    let the_root = [folder("the root itself", &root)?];

    rig.ended(OPERATION, &[&guarded[..], &removed].concat())?;
    rig.context.staging_root = Some(root);
    let owed = [
        (Topic::Staging, Fate::Unowned, &guarded[..]),
        (Topic::Staging, Fate::Stranger, &targets),
        (Topic::Staging, Fate::Released, &removed),
    ];
    rig.reconcile(OPERATION, &owed)?;
    rig.ended("op-greedy", &the_root)?;
    rig.reconcile("op-greedy", &[(Topic::Staging, Fate::Unowned, &the_root)]).map(drop)
}
