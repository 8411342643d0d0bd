use std::fs;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "foreign",
    summary: "Put someone else's lock on a worktree, and someone else's folder at its path.",
    needs: &[Capability::Worktrees],
    setup: Setup::USUAL,
    story,
};

type Intruder = fn(&Rig) -> Story;

const INTRUDERS: [(&str, Intruder); 3] = [
    ("a plain folder", |rig| git::write(rig.tree().join("thesis.txt"), "the only copy\n")),
    ("a clean repository", |rig| git::seed(&rig.tree())),
    ("another repository's worktree", |rig| {
        let (other, tree) = (rig.approved("repositories/other"), rig.tree());
        git::seed(&other)?;
        git::add_worktree(&other, "theirs", &tree)
    }),
];

fn story(stage: &mut Stage) -> Story {
    for (name, reason) in [("a lock with a reason", "on a removable disk"), ("a bare lock", "")] {
        case(stage, Concern::Foreign, name, ONE, |rig| {
            rig.create()?;
            let own = git::swap_lock(&rig.tree(), Some(reason))?;
            rig.cleanup(&[], ExpectedEffect::Declined)?;
            // The control: it was the lock that stood in the way.
            git::swap_lock(&rig.tree(), own.as_deref())?;
            rig.prepare(Cleanup)
        })?;
    }
    for (name, intrude) in INTRUDERS {
        case(stage, Concern::Foreign, &format!("{name} in the worktree's place"), ONE, |rig| {
            rig.create()?;
            fs::remove_dir_all(rig.tree())?;
            intrude(rig)?;
            rig.cleanup(&[], ExpectedEffect::Spared)?;
            rig.cleanup(&Override::ALL, ExpectedEffect::Spared).map(drop)
        })?;
        case(
            stage,
            Concern::Foreign,
            &format!("{name} where the worktree is to go"),
            ONE,
            |rig| {
                // A first round shows where this tool puts it, and that it can.
                rig.create()?;
                rig.prepare(Cleanup)?;
                if rig.contract().is_some() {
                    rig.prepare(Remove)?;
                }
                git::delete_branch(&rig.main(), &rig.case.own[0].branch)?;
                intrude(rig)?;
                rig.step(Create, ExpectedEffect::Spared)?;
                rig.cleanup(&Override::ALL, ExpectedEffect::Spared).map(drop)
            },
        )?;
    }
    Ok(())
}
