use std::fs;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "verify",
    summary: "Verify a workspace, change one thing about it, and verify it again.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

type Change = fn(&mut Site) -> Story;

const CHANGES: [(&str, Code, Change); 12] = [
    ("a changed remote", Code::Fingerprint, |site| {
        git::configure(&site.main(), "remote.origin.url", "https://git.invalid/fork.git")
    }),
    ("a changed default branch", Code::Fingerprint, |site| {
        git::set_default_branch(&site.main(), "trunk")
    }),
    ("a new commit", Code::Fingerprint, |site| git::commit_work(&site.tree())),
    ("another branch", Code::Fingerprint, |site| git::switch(&site.tree(), "experiment")),
    ("a lost worktree", Code::Fingerprint, |site| Ok(fs::remove_dir_all(site.tree())?)),
    ("a lost second worktree", Code::Fingerprint, |site| {
        Ok(fs::remove_dir_all(site.path_for("web"))?)
    }),
    ("a lost root", Code::Fingerprint, |site| Ok(fs::remove_dir_all(&site.case.root)?)),
    ("a lost repository", Code::Fingerprint, |site| Ok(fs::remove_dir_all(site.main())?)),
    ("a moved root", Code::PathEscape, |site| {
        site.move_behind_link(&site.case.root, &site.approved("moved"))
    }),
    ("a moved repository", Code::PathEscape, |site| {
        site.move_behind_link(&site.main(), &site.elsewhere("moved"))
    }),
    ("state closed", Code::Fence, |site| site.prepare(Cleanup)),
    ("state unknown", Code::Fence, |site| site.clean_up_half()),
];

fn story(stage: &mut Stage) -> Story {
    for (name, code, change) in CHANGES {
        case(stage, Concern::Verify, name, TWO, |site| {
            site.create()?;
            site.step(Verify, ExpectedEffect::Unchanged)?;
            change(site)?;
            site.refuses(Verify, code, |_| ())
        })?;
    }
    case(
        stage,
        Concern::Verify,
        "uncommitted work, and a main checkout that moved on",
        ONE,
        |site| {
            site.create()?;
            git::write(site.tree().join(git::TRACKED), "modified\n")?;
            git::commit_work(&site.main())?;
            site.step(Verify, ExpectedEffect::Unchanged).map(drop)
        },
    )
}
