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

type Change = fn(&mut Rig) -> Story;

const CHANGES: [(&str, Code, Change); 12] = [
    ("a changed remote", Code::Fingerprint, |rig| {
        git::configure(&rig.main(), "remote.origin.url", "https://git.invalid/fork.git")
    }),
    ("a changed default branch", Code::Fingerprint, |rig| {
        git::set_default_branch(&rig.main(), "trunk")
    }),
    ("a new commit", Code::Fingerprint, |rig| git::commit_work(&rig.tree())),
    ("another branch", Code::Fingerprint, |rig| git::switch(&rig.tree(), "experiment")),
    ("a lost worktree", Code::Fingerprint, |rig| Ok(fs::remove_dir_all(rig.tree())?)),
    ("a lost second worktree", Code::Fingerprint, |rig| {
        Ok(fs::remove_dir_all(rig.path_for("web"))?)
    }),
    ("a lost root", Code::Fingerprint, |rig| Ok(fs::remove_dir_all(&rig.case.root)?)),
    ("a lost repository", Code::Fingerprint, |rig| Ok(fs::remove_dir_all(rig.main())?)),
    ("a moved root", Code::PathEscape, |rig| {
        rig.move_behind_link(&rig.case.root, &rig.approved("moved"))
    }),
    ("a moved repository", Code::PathEscape, |rig| {
        rig.move_behind_link(&rig.main(), &rig.elsewhere("moved"))
    }),
    ("state closed", Code::Fence, |rig| rig.prepare(Cleanup)),
    ("state unknown", Code::Fence, |rig| rig.clean_up_half()),
];

fn story(stage: &mut Stage) -> Story {
    for (name, code, change) in CHANGES {
        case(stage, Concern::Verify, name, TWO, |rig| {
            rig.create()?;
            rig.step(Verify, ExpectedEffect::Unchanged)?;
            change(rig)?;
            rig.refuses(Verify, code, |_| ())
        })?;
    }
    case(
        stage,
        Concern::Verify,
        "uncommitted work, and a main checkout that moved on",
        ONE,
        |rig| {
            rig.create()?;
            git::write(rig.tree().join(git::TRACKED), "modified\n")?;
            git::commit_work(&rig.main())?;
            rig.step(Verify, ExpectedEffect::Unchanged).map(drop)
        },
    )
}
