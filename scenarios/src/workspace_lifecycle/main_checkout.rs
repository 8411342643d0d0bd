use std::fs;

use super::facts::Own;
use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "main-checkout",
    summary: "Add and remove a worktree beside unfinished work, then aim the tool at the main checkout.",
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
        aim_a_removal(stage)
    }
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
