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

type Intruder = fn(&Site) -> Story;

const INTRUDERS: [(&str, Intruder); 3] = [
    ("a plain folder", |site| git::write(site.tree().join("thesis.txt"), "the only copy\n")),
    ("a clean repository", |site| git::seed(&site.tree())),
    ("another repository's worktree", |site| {
        let (other, tree) = (site.approved("repositories/other"), site.tree());
        git::seed(&other)?;
        git::add_worktree(&other, "theirs", &tree)
    }),
];

fn story(stage: &mut Stage) -> Story {
    for (name, reason) in [("a lock with a reason", "on a removable disk"), ("a bare lock", "")] {
        case(stage, Concern::Foreign, name, ONE, |site| {
            site.create()?;
            let own = git::swap_lock(&site.tree(), Some(reason))?;
            site.cleanup(&[], ExpectedEffect::Declined)?;
            // The control: it was the lock that stood in the way.
            git::swap_lock(&site.tree(), own.as_deref())?;
            site.prepare(Cleanup)
        })?;
    }
    for (name, intrude) in INTRUDERS {
        case(stage, Concern::Foreign, &format!("{name} in the worktree's place"), ONE, |site| {
            site.create()?;
            fs::remove_dir_all(site.tree())?;
            intrude(site)?;
            site.cleanup(&[], ExpectedEffect::Spared)?;
            site.cleanup(&Override::ALL, ExpectedEffect::Spared).map(drop)
        })?;
        case(
            stage,
            Concern::Foreign,
            &format!("{name} where the worktree is to go"),
            ONE,
            |site| {
                // A first round shows where this tool puts it, and that it can.
                site.create()?;
                site.prepare(Cleanup)?;
                if site.contract().is_some() {
                    site.prepare(Remove)?;
                }
                git::delete_branch(&site.main(), &site.case.own[0].branch)?;
                intrude(site)?;
                site.step(Create, ExpectedEffect::Spared)?;
                site.cleanup(&Override::ALL, ExpectedEffect::Spared).map(drop)
            },
        )?;
    }
    Ok(())
}
