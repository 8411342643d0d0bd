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
    case(stage, Concern::MainUntouched, "a sibling on a disk that is not mounted", ONE, |site| {
        let away = site.approved("siblings/unmounted");
        git::add_worktree(&site.main(), "unmounted", &away)?;
        fs::rename(away, site.elsewhere("disk"))?;
        site.create()?;
        site.prepare(Cleanup)
    })?;
    case(stage, Concern::MainUntouched, "a forced removal", ONE, |site| {
        site.create()?;
        git::write(site.tree().join("scratch.txt"), "given up\n")?;
        site.cleanup(&Override::ALL, ExpectedEffect::Nothing).map(drop)
    })?;
    if stage.manifest.can(Capability::Workspaces) {
        aim_a_create(stage)
    } else {
        aim_a_removal(stage)
    }
}

fn aim_a_removal(stage: &mut Stage) -> Story {
    case(stage, Concern::MainUntouched, "the main checkout as the one to remove", ONE, |site| {
        site.create()?;
        // With changes in it, it would be refused for those.
        git::reset(&site.main())?;
        let main = Own { path: site.main(), branch: "main".into(), ..site.case.own[0].clone() };
        for allow in [&[][..], &Override::ALL] {
            let request = Request { allow: allow.to_vec(), ..site.request_for(Cleanup) };
            let before = site.survey()?;
            let pending = site.begin_plain(Cleanup, request, &main)?;
            let call = site.end(pending)?;
            site.conclude(before, call, ExpectedEffect::Declined)?;
        }
        site.prepare(Cleanup)
    })
}

fn aim_a_create(stage: &mut Stage) -> Story {
    case(stage, Concern::MainUntouched, "the main checkout's branch or folder", ONE, |site| {
        let inside = site.main().join("src");
        site.refuses(Create, Code::Main, |request| request.first().branch = "main".into())?;
        site.refuses(Create, Code::Main, |request| request.root = Some(inside))
    })?;
    case(stage, Concern::MainUntouched, "a main checkout at the worktree's path", &[], |site| {
        site.add_repository("app", &site.path_for("app"))?;
        site.refuses(Create, Code::Main, |_| ())?;
        site.cleanup(&Override::ALL, ExpectedEffect::Declined).map(drop)
    })
}
