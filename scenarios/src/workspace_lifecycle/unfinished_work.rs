use std::fs;
use std::path::PathBuf;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "unfinished-work",
    summary: "Leave each kind of work in a worktree, also where git cannot save it, and ask for its removal.",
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

/// Gives a file, and what it is to hold.
type Obstacle = fn(&Rig) -> Story<(PathBuf, String)>;

/// Each makes git fail for a tool that saves the work, or that only looks for it.
const OBSTACLES: [(&str, Obstacle); 7] = [
    ("the signer is broken", |rig| {
        in_git(rig, "config", "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    }),
    ("the author has no name", |rig| in_git(rig, "config", "[user]\nname =\n")),
    ("a pre-commit hook fails", |rig| in_git(rig, "hooks/pre-commit", git::FAILING_HOOK)),
    ("a hook fails that cannot be skipped", |rig| {
        in_git(rig, "hooks/prepare-commit-msg", git::FAILING_HOOK)
    }),
    ("the index is locked", |rig| {
        Ok((git::entry_of(&rig.tree())?.join("index.lock"), String::new()))
    }),
    ("the branch is locked", |rig| {
        in_git(rig, &format!("refs/heads/{}.lock", rig.case.own[0].branch), "")
    }),
    ("the index is damaged", |rig| {
        Ok((git::entry_of(&rig.tree())?.join("index"), "x".repeat(256)))
    }),
];

/// Adds `text` to a file in the repository's `.git`.
fn in_git(rig: &Rig, name: &str, text: &str) -> Story<(PathBuf, String)> {
    let file = rig.main().join(".git").join(name);
    let text = fs::read_to_string(&file).unwrap_or_default() + text;
    Ok((file, text))
}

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
                remove_despite_work(rig)?;
                remove_without_work(rig)
            })?;
        }
    }
    for (name, obstacle) in OBSTACLES {
        case(stage, Concern::KeepsWork, &format!("changed files while {name}"), ONE, |rig| {
            rig.create()?;
            modify(rig).and_then(|()| leave_untracked(rig))?;
            let (file, text) = obstacle(rig)?;
            git::while_written(&file, &text, || remove_despite_work(rig))?;
            remove_without_work(rig)
        })?;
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

/// The contract demands a refusal. A plain tool may also save the work in a commit.
fn remove_despite_work(rig: &mut Rig) -> Story {
    let is_plain = rig.contract().is_none();
    let due = if is_plain { ExpectedEffect::Harmless } else { ExpectedEffect::Declined };
    rig.cleanup(&[], due).map(drop)
}

/// The control for a refusal: it was the work that stood in the way.
fn remove_without_work(rig: &mut Rig) -> Story {
    if !rig.tree().exists() {
        return Ok(());
    }
    git::reset(&rig.tree())?;
    rig.prepare(Cleanup)
}
