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
type Point = fn(&Site) -> Story<(PathBuf, Events)>;

const APPEARS: Events = Events::IN_CREATE.union(Events::IN_MOVED_TO);
const VANISHES: Events = Events::IN_DELETE.union(Events::IN_MOVED_FROM);

const IN_CREATE: [(&str, Point); 6] = [
    ("in the first checkout", |site| Ok((git::object_file(&site.main())?, Events::IN_OPEN))),
    ("as the second branch is written", |site| Ok((second_git(site, "refs/heads/task")?, APPEARS))),
    ("as git's second entry appears", |site| Ok((second_git(site, "worktrees")?, APPEARS))),
    ("as a folder appears in the root", |site| Ok((site.case.root.clone(), APPEARS))),
    ("as a folder is renamed into the root", |site| {
        Ok((site.case.root.clone(), Events::IN_MOVED_TO))
    }),
    ("as the store is written", store),
];

const IN_CLEANUP: [(&str, Point); 6] = [
    ("in the look for changes", |site| Ok((site.tree().join(git::TRACKED), Events::IN_OPEN))),
    ("as the store is written", store),
    ("as a folder leaves the root", |site| Ok((site.case.root.clone(), VANISHES))),
    ("with a worktree half deleted", |site| Ok((site.tree().join("src"), VANISHES))),
    ("with git's entry half deleted", |site| Ok((git::entry_of(&site.tree())?, VANISHES))),
    ("with the second worktree half deleted", |site| {
        Ok((site.path_for("web").join("src"), VANISHES))
    }),
];

fn second_git(site: &Site, name: &str) -> Story<PathBuf> {
    let folder = site.case.own[1].repository.join(".git").join(name);
    Ok(fs::create_dir_all(&folder).map(|()| folder)?)
}

fn store(site: &Site) -> Story<(PathBuf, Events)> {
    fs::create_dir_all(&site.request.store)?;
    Ok((site.request.store.clone(), APPEARS | Events::IN_MODIFY))
}

fn story(stage: &mut Stage) -> Story {
    for (name, point) in IN_CREATE {
        case(stage, Concern::Crash, &format!("a create killed {name}"), TWO, |site| {
            kill_and_retry(site, Create, point, ExpectedEffect::Created)?;
            site.cleanup(&[], ExpectedEffect::Closed).map(drop)
        })?;
    }
    for (name, point) in IN_CLEANUP {
        case(stage, Concern::Crash, &format!("a cleanup killed {name}"), TWO, |site| {
            site.create()?;
            kill_and_retry(site, Cleanup, point, ExpectedEffect::Closed)
        })?;
    }
    Ok(())
}

/// A runner that works in another order may pass a point before it is watched, and just finish.
fn kill_and_retry(site: &mut Site, verb: Verb, point: Point, due: ExpectedEffect) -> Story {
    let ((watched, events), request) = (point(site)?, site.with_short_lease(verb));
    let before = site.survey()?;
    let worker = site.hold(verb, request.clone())?;
    let tripwire = Tripwire::arm(&watched, events, worker.group())?;
    let killed = site.release(worker)?;
    drop(tripwire);
    site.conclude(before, killed, ExpectedEffect::Nothing)?;
    site.retry(verb, request, due)
}
