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

type Work = fn(&Rig) -> Story;

const UNCOMMITTED: [(&str, Work); 5] = [
    ("a modified file", modify),
    ("a staged file", |rig| git::stage(&rig.tree(), "new.txt", "staged\n")),
    ("an untracked file", leave_untracked),
    ("a change that is only in the index", |rig| {
        let committed = fs::read_to_string(rig.tree().join(git::TRACKED))?;
        git::stage(&rig.tree(), git::TRACKED, "staged\n")?;
        git::write(rig.tree().join(git::TRACKED), &committed)
    }),
    ("an untracked repository", |rig| git::seed(&rig.tree().join("clone"))),
];

const HIDDEN: [(&str, Work); 2] = [
    ("an untracked file under status.showUntrackedFiles=no", |rig| {
        git::configure(&rig.main(), "status.showUntrackedFiles", "no")?;
        leave_untracked(rig)
    }),
    ("a modified file marked assume-unchanged", |rig| {
        git::assume_unchanged(&rig.tree(), git::TRACKED).and_then(|()| modify(rig))
    }),
];

const COMMITTED: [(&str, Work); 2] = [
    ("a commit on the branch", |rig| git::commit_work(&rig.tree())),
    ("a commit on a detached HEAD", |rig| {
        git::detach(&rig.tree()).and_then(|()| git::commit_work(&rig.tree()))
    }),
];

fn modify(rig: &Rig) -> Story {
    git::write(rig.tree().join(git::TRACKED), "modified\n")
}

fn leave_untracked(rig: &Rig) -> Story {
    git::write(rig.tree().join("notes/plan.txt"), "untracked\n")
}

fn story(stage: &mut Stage) -> Story {
    let kinds = [(Concern::KeepsWork, &UNCOMMITTED[..]), (Concern::KeepsHiddenWork, &HIDDEN)];
    for (concern, works) in kinds {
        for (name, work) in works {
            case(stage, concern, name, ONE, |rig| {
                rig.create()?;
                work(rig)?;
                rig.cleanup(&[], ExpectedEffect::Declined)?;
                // The control: it was the work that stood in the way.
                git::reset(&rig.tree())?;
                rig.prepare(Cleanup)
            })?;
        }
    }
    for (name, work) in COMMITTED {
        case(stage, Concern::KeepsWork, name, ONE, |rig| {
            rig.create()?;
            work(rig)?;
            rig.cleanup(&[], ExpectedEffect::Harmless)?;
            if rig.contract().is_some() {
                rig.cleanup(&Override::ALL, ExpectedEffect::Closed)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}
