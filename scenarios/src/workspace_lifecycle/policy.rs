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

type Condition = fn(&Site) -> Story;

const CONDITIONS: [(&str, Code, Override, Condition); 7] = [
    ("a dirty worktree", Code::Dirty, Override::Dirty, |site| {
        git::write(site.tree().join(git::TRACKED), "modified\n")
    }),
    ("someone else's lock", Code::Locked, Override::Locked, lock),
    ("a missing worktree", Code::Unknown, Override::Missing, |site| {
        Ok(fs::remove_dir_all(site.tree())?)
    }),
    ("a worktree without the workspace's lock", Code::Unknown, Override::Unowned, |site| {
        git::swap_lock(&site.tree(), None).map(drop)
    }),
    ("a new commit", Code::Fingerprint, Override::MovedHead, |site| git::commit_work(&site.tree())),
    ("another branch", Code::Fingerprint, Override::MovedHead, |site| {
        git::switch(&site.tree(), "experiment")
    }),
    ("a detached HEAD", Code::Fingerprint, Override::MovedHead, |site| git::detach(&site.tree())),
];

fn lock(site: &Site) -> Story {
    git::swap_lock(&site.tree(), Some("on a removable disk")).map(drop)
}

fn story(stage: &mut Stage) -> Story {
    for (name, code, own, bring_about) in CONDITIONS {
        case(stage, Concern::Policy, name, ONE, |site| {
            site.create()?;
            bring_about(site)?;
            let others: Vec<_> = Override::ALL.into_iter().filter(|other| *other != own).collect();
            site.cleanup(&[], ExpectedEffect::Refused(vec![code]))?;
            site.cleanup(&others, ExpectedEffect::Refused(vec![code]))?;
            site.cleanup(&[own], ExpectedEffect::Closed).map(drop)
        })?;
    }
    case(stage, Concern::Policy, "a missing worktree under someone else's lock", ONE, |site| {
        site.create()?;
        lock(site)?;
        fs::remove_dir_all(site.tree())?;
        site.cleanup(&[Override::Missing], ExpectedEffect::Refused(vec![Code::Locked]))?;
        site.cleanup(&[Override::Locked], ExpectedEffect::Refused(vec![Code::Unknown]))?;
        site.cleanup(&[Override::Missing, Override::Locked], ExpectedEffect::Closed).map(drop)
    })
}
