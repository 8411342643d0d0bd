use std::fs;
use std::path::PathBuf;

use nix::sys::inotify::AddWatchFlags as Events;
use runcert_harness::trap::Tripwire;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "crash",
    summary: "SIGKILL a create and a cleanup at each kind of change that they make, and try again.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

/// What is watched, and the events there that kill.
type Point = fn(&Rig) -> Story<(PathBuf, Events)>;

const APPEARS: Events = Events::IN_CREATE.union(Events::IN_MOVED_TO);
const VANISHES: Events = Events::IN_DELETE.union(Events::IN_MOVED_FROM);

const IN_CREATE: [(&str, Point); 6] = [
    ("in the first checkout", |rig| Ok((git::object_file(&rig.main())?, Events::IN_OPEN))),
    ("as the second branch is written", |rig| Ok((second_git(rig, "refs/heads/task")?, APPEARS))),
    ("as git's second entry appears", |rig| Ok((second_git(rig, "worktrees")?, APPEARS))),
    ("as a folder appears in the root", |rig| Ok((rig.case.root.clone(), APPEARS))),
    ("as a folder is renamed into the root", |rig| {
        Ok((rig.case.root.clone(), Events::IN_MOVED_TO))
    }),
    ("as the store is written", store),
];

const IN_CLEANUP: [(&str, Point); 6] = [
    ("in the look for changes", |rig| Ok((rig.tree().join(git::TRACKED), Events::IN_OPEN))),
    ("as the store is written", store),
    ("as a folder leaves the root", |rig| Ok((rig.case.root.clone(), VANISHES))),
    ("with a worktree half deleted", |rig| Ok((rig.tree().join("src"), VANISHES))),
    ("with git's entry half deleted", |rig| Ok((git::entry_of(&rig.tree())?, VANISHES))),
    ("with the second worktree half deleted", |rig| {
        Ok((rig.path_for("web").join("src"), VANISHES))
    }),
];

fn second_git(rig: &Rig, name: &str) -> Story<PathBuf> {
    let folder = rig.case.own[1].repository.join(".git").join(name);
    Ok(fs::create_dir_all(&folder).map(|()| folder)?)
}

fn store(rig: &Rig) -> Story<(PathBuf, Events)> {
    fs::create_dir_all(&rig.request.store)?;
    Ok((rig.request.store.clone(), APPEARS | Events::IN_MODIFY))
}

fn story(stage: &mut Stage) -> Story {
    for (name, point) in IN_CREATE {
        case(stage, Concern::Crash, &format!("a create killed {name}"), TWO, |rig| {
            kill_and_retry(rig, Create, point, ExpectedEffect::Created)?;
            rig.cleanup(&[], ExpectedEffect::Closed).map(drop)
        })?;
    }
    for (name, point) in IN_CLEANUP {
        case(stage, Concern::Crash, &format!("a cleanup killed {name}"), TWO, |rig| {
            rig.create()?;
            kill_and_retry(rig, Cleanup, point, ExpectedEffect::Closed)
        })?;
    }
    Ok(())
}

/// A runner that works in another order may pass a point before it is watched, and just finish.
fn kill_and_retry(rig: &mut Rig, verb: Verb, point: Point, due: ExpectedEffect) -> Story {
    let ((watched, events), request) = (point(rig)?, rig.with_short_lease(verb));
    let before = rig.survey()?;
    let worker = rig.hold(verb, request.clone())?;
    let tripwire = Tripwire::arm(&watched, events, worker.group())?;
    let killed = rig.release(worker)?;
    drop(tripwire);
    rig.conclude(before, killed, ExpectedEffect::Nothing)?;
    rig.retry(verb, request, due)
}
