use std::collections::BTreeSet;

use super::facts::Pages;
use super::prelude::*;
use super::rig::needed;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "records",
    summary: "List 103 workspaces in pages while one is removed, and remove a record from above its work.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

const WORKSPACES: usize = 103;
/// Git slows down with each worktree of one repository.
const REPOSITORIES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::Records, "a listing", &REPOSITORIES, |rig| {
        let mut ids = BTreeSet::new();
        for number in 0..WORKSPACES {
            let (mut request, task) = (rig.request_for(Create), format!("task-{number}"));
            request.wanted().rotate_left(number % REPOSITORIES.len());
            request.wanted().truncate(1);
            request.first().branch.clone_from(&task);
            ids.insert(Rig::id_of(&task));
            request.task = Some(task);
            needed(&rig.call(Create, request)?)?;
        }
        follow(rig, &ids, None, false)?;
        follow(rig, &ids, Some(WORKSPACES), false)?;
        follow(rig, &ids, Some(25), true)
    })?;
    case(stage, Concern::Records, "a record removed from above unfinished work", ONE, |rig| {
        rig.create()?;
        git::write(rig.tree().join("draft.txt"), "unfinished\n")?;
        rig.step(Remove, ExpectedEffect::Forgotten)?;
        rig.step(Remove, ExpectedEffect::Forgotten).map(drop)
    })
}

/// With `disturb`, the first workspace that was listed is removed before the second page.
fn follow(rig: &mut Rig, ids: &BTreeSet<String>, limit: Option<usize>, disturb: bool) -> Story {
    let (mut calls, mut optional, mut after) = (Vec::new(), BTreeSet::new(), None);
    while calls.len() <= WORKSPACES {
        let call = rig.call(List, Request { limit, after, ..rig.request_for(List) })?;
        let page = call.reply().unwrap_or_default();
        if let Some(first) =
            page.workspaces.iter().flatten().next().filter(|_| disturb && calls.is_empty())
        {
            let request = Request { task: Some(first.task.clone()), ..rig.request_for(Remove) };
            needed(&rig.call(Remove, request)?)?;
            optional.insert(first.id.clone());
        }
        calls.push(call);
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    let (case, size, due) = (rig.case.clone(), limit.unwrap_or(100), ids - &optional);
    rig.stage.coordinator.record(&Pages { case, size, due, optional, calls });
    Ok(())
}
