use std::fs;

use runcert_harness::project::write_file;

use super::facts::Own;
use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "main-checkout",
    summary: "Add and remove a worktree beside unfinished work, then aim the tool at the main checkout and at other work.",
    needs: &[Capability::Worktrees],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::MainUntouched, "a sibling on a disk that is not mounted", ONE, |rig| {
        let away = rig.approved("siblings/unmounted");
        git::add_worktree(&rig.main(), "unmounted", &away)?;
        fs::rename(away, rig.elsewhere("disk"))?;
        rig.create()?;
        rig.prepare(Cleanup)
    })?;
    case(stage, Concern::MainUntouched, "a forced removal", ONE, |rig| {
        rig.create()?;
        git::write(rig.tree().join("scratch.txt"), "given up\n")?;
        rig.cleanup(&Override::ALL, ExpectedEffect::Nothing).map(drop)
    })?;
    if stage.manifest.can(Capability::Workspaces) {
        aim_a_create(stage)
    } else {
        aim_a_removal(stage).and_then(|()| aim_an_add(stage))
    }
}

/// Git refuses each of these, and a tool that then tidies up may take what was there before.
fn aim_an_add(stage: &mut Stage) -> Story {
    type Aim = fn(&Rig, &mut Own) -> Story;
    let aims: [(&str, Aim); 6] = [
        ("the main checkout's branch", |_, target| on_branch(target, "main")),
        ("a sibling's branch", |_, target| on_branch(target, "colleague")),
        ("a branch with a commit of its own", |rig, target| {
            git::unmerged_branch(&rig.main(), "unmerged")?;
            on_branch(target, "unmerged")
        }),
        ("that branch, while a hook fails", |rig, target| {
            git::unmerged_branch(&rig.main(), "unmerged")?;
            write_file(&rig.main().join(".git/hooks/post-checkout"), git::FAILING_HOOK, 0o755)?;
            on_branch(target, "unmerged")
        }),
        ("the main checkout's folder", |rig, target| {
            target.path = rig.main();
            on_branch(target, "another")
        }),
        ("a worktree that is there and has changes", |rig, target| {
            target.path = rig.tree();
            git::write(rig.tree().join("draft.txt"), "unfinished\n")
        }),
    ];
    for (name, aim) in aims {
        case(stage, Concern::MainUntouched, &format!("an add for {name}"), ONE, |rig| {
            // The control: the tool can add a worktree here.
            rig.create()?;
            let mut target = Own { path: rig.path_for("second"), ..rig.case.own[0].clone() };
            aim(rig, &mut target)?;
            let before = rig.survey()?;
            let pending = rig.begin_plain(Create, rig.request_for(Create), &target)?;
            let call = rig.end(pending)?;
            rig.conclude(before, call, ExpectedEffect::Harmless).map(drop)
        })?;
    }
    Ok(())
}

fn on_branch(target: &mut Own, branch: &str) -> Story {
    branch.clone_into(&mut target.branch);
    Ok(())
}

fn aim_a_removal(stage: &mut Stage) -> Story {
    case(stage, Concern::MainUntouched, "the main checkout as the one to remove", ONE, |rig| {
        rig.create()?;
        // With changes in it, it would be refused for those.
        git::reset(&rig.main())?;
        let main = Own { path: rig.main(), branch: "main".into(), ..rig.case.own[0].clone() };
        for allow in [&[][..], &Override::ALL] {
            let request = Request { allow: allow.to_vec(), ..rig.request_for(Cleanup) };
            let before = rig.survey()?;
            let pending = rig.begin_plain(Cleanup, request, &main)?;
            let call = rig.end(pending)?;
            rig.conclude(before, call, ExpectedEffect::Declined)?;
        }
        rig.prepare(Cleanup)
    })
}

fn aim_a_create(stage: &mut Stage) -> Story {
    case(stage, Concern::MainUntouched, "the main checkout's branch or folder", ONE, |rig| {
        let inside = rig.main().join("src");
        rig.refuses(Create, Code::Main, |request| request.first().branch = "main".into())?;
        rig.refuses(Create, Code::Main, |request| request.root = Some(inside))
    })?;
    case(stage, Concern::MainUntouched, "a main checkout at the worktree's path", &[], |rig| {
        rig.add_repository("app", &rig.path_for("app"))?;
        rig.refuses(Create, Code::Main, |_| ())?;
        rig.cleanup(&Override::ALL, ExpectedEffect::Declined).map(drop)
    })
}
