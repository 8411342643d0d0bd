use std::fs;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "unfinished-work",
    summary: "Leave each kind of work in a worktree, and ask for its removal.",
    needs: &[Capability::Worktrees],
    setup: Setup::USUAL,
    story,
};

type Work = fn(&Site) -> Story;

const UNCOMMITTED: [(&str, Work); 5] = [
    ("a modified file", modify),
    ("a staged file", |site| git::stage(&site.tree(), "new.txt", "staged\n")),
    ("an untracked file", leave_untracked),
    ("a change that is only in the index", |site| {
        let committed = fs::read_to_string(site.tree().join(git::TRACKED))?;
        git::stage(&site.tree(), git::TRACKED, "staged\n")?;
        git::write(site.tree().join(git::TRACKED), &committed)
    }),
    ("an untracked repository", |site| git::seed(&site.tree().join("clone"))),
];

const HIDDEN: [(&str, Work); 2] = [
    ("an untracked file under status.showUntrackedFiles=no", |site| {
        git::configure(&site.main(), "status.showUntrackedFiles", "no")?;
        leave_untracked(site)
    }),
    ("a modified file marked assume-unchanged", |site| {
        git::assume_unchanged(&site.tree(), git::TRACKED).and_then(|()| modify(site))
    }),
];

const COMMITTED: [(&str, Work); 2] = [
    ("a commit on the branch", |site| git::commit_work(&site.tree())),
    ("a commit on a detached HEAD", |site| {
        git::detach(&site.tree()).and_then(|()| git::commit_work(&site.tree()))
    }),
];

fn modify(site: &Site) -> Story {
    git::write(site.tree().join(git::TRACKED), "modified\n")
}

fn leave_untracked(site: &Site) -> Story {
    git::write(site.tree().join("notes/plan.txt"), "untracked\n")
}

fn story(stage: &mut Stage) -> Story {
    let kinds = [(Concern::KeepsWork, &UNCOMMITTED[..]), (Concern::KeepsHiddenWork, &HIDDEN)];
    for (concern, works) in kinds {
        for (name, work) in works {
            case(stage, concern, name, ONE, |site| {
                site.create()?;
                work(site)?;
                site.cleanup(&[], ExpectedEffect::Declined)?;
                // The control: it was the work that stood in the way.
                git::reset(&site.tree())?;
                site.prepare(Cleanup)
            })?;
        }
    }
    for (name, work) in COMMITTED {
        case(stage, Concern::KeepsWork, name, ONE, |site| {
            site.create()?;
            work(site)?;
            site.cleanup(&[], ExpectedEffect::Harmless)?;
            if site.contract().is_some() {
                site.cleanup(&Override::ALL, ExpectedEffect::Closed)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}
