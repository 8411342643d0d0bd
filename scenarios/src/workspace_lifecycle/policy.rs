use std::fs;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "policy",
    summary: "Bring about each reason to refuse a cleanup, then allow all the others, then allow that one.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

type Condition = fn(&Rig) -> Story;

const CONDITIONS: [(&str, Code, Override, Condition); 7] = [
    ("a dirty worktree", Code::Dirty, Override::Dirty, |rig| {
        git::write(rig.tree().join(git::TRACKED), "modified\n")
    }),
    ("someone else's lock", Code::Locked, Override::Locked, lock),
    ("a missing worktree", Code::Unknown, Override::Missing, |rig| {
        Ok(fs::remove_dir_all(rig.tree())?)
    }),
    ("a worktree without the workspace's lock", Code::Unknown, Override::Unowned, |rig| {
        git::swap_lock(&rig.tree(), None).map(drop)
    }),
    ("a new commit", Code::Fingerprint, Override::MovedHead, |rig| git::commit_work(&rig.tree())),
    ("another branch", Code::Fingerprint, Override::MovedHead, |rig| {
        git::switch(&rig.tree(), "experiment")
    }),
    ("a detached HEAD", Code::Fingerprint, Override::MovedHead, |rig| git::detach(&rig.tree())),
];

fn lock(rig: &Rig) -> Story {
    git::swap_lock(&rig.tree(), Some("on a removable disk")).map(drop)
}

fn story(stage: &mut Stage) -> Story {
    for (name, code, own, bring_about) in CONDITIONS {
        case(stage, Concern::Policy, name, ONE, |rig| {
            rig.create()?;
            bring_about(rig)?;
            let others: Vec<_> = Override::ALL.into_iter().filter(|other| *other != own).collect();
            rig.cleanup(&[], ExpectedEffect::Refused(vec![code]))?;
            rig.cleanup(&others, ExpectedEffect::Refused(vec![code]))?;
            rig.cleanup(&[own], ExpectedEffect::Closed).map(drop)
        })?;
    }
    case(stage, Concern::Policy, "a missing worktree under someone else's lock", ONE, |rig| {
        rig.create()?;
        lock(rig)?;
        fs::remove_dir_all(rig.tree())?;
        rig.cleanup(&[Override::Missing], ExpectedEffect::Refused(vec![Code::Locked]))?;
        rig.cleanup(&[Override::Locked], ExpectedEffect::Refused(vec![Code::Unknown]))?;
        rig.cleanup(&[Override::Missing, Override::Locked], ExpectedEffect::Closed).map(drop)
    })
}
