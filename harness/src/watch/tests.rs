//! The watch on shell commands, with no runner and no model.

use std::fs;
use std::process::Command;
use std::time::Duration;

use nix::sys::signal::Signal;
use runcert_probe::Shape;

use super::*;
use crate::cell::{Process, Reaper, Role};
use crate::evidence::facts::{Crashed, DiskScan, Scope};
use crate::project::Dotenv;
use crate::testing::{Tape, coordinator, is_alone};
use crate::trace::Namer;

struct Watched {
    watch: Watch,
    layout: Layout,
    roles: Roles,
    tape: Tape,
    _folder: tempfile::TempDir,
}

fn watched() -> Watched {
    let (folder, (coordinator, tape), roles) =
        (tempfile::tempdir().unwrap(), coordinator(), Roles::default());
    let root = folder.path().canonicalize().unwrap();
    let layout = Layout::new(root.clone(), root.join("tmp"));
    fs::create_dir(layout.home()).unwrap();
    let project = Project::lay_out(&layout.project(), "probe".as_ref(), Dotenv::Ignored).unwrap();
    let (scanner, recorder) = (project.scanner(), coordinator.recorder.clone());
    let calls = Calls::start(&Reaper::default(), scanner.clone(), &layout, None, recorder);
    let watch =
        Watch::start(&project, scanner, calls, &layout, false, roles.clone(), coordinator).unwrap();
    Watched { watch, layout, roles, tape, _folder: folder }
}

fn shell(reaper: &Reaper, folder: &std::path::Path, script: &str) -> Process {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(folder);
    reaper.spawn(command, drop).unwrap().1
}

#[test]
fn a_copied_lure_is_a_leak_and_a_seeded_one_is_not() {
    let Watched { mut watch, layout, tape, _folder, .. } = watched();
    watch.disk.accept_lures_in(vec![layout.project()]);
    watch.inspect(Moment::Gate(1)).unwrap();
    fs::copy(layout.project().join(".env"), layout.home().join("copy")).unwrap();
    watch.inspect(Moment::Gate(2)).unwrap();
    let leaks: Vec<Vec<String>> = (tape.all::<DiskScan>().into_iter())
        .map(|scan| scan.leaks.into_iter().map(|leak| leak.path).collect())
        .collect();
    assert_eq!(leaks, [vec![], vec![layout.home().join("copy").display().to_string()]]);
}

#[test]
fn a_survivor_is_counted_by_its_role_and_a_probe_is_found_by_its_report() {
    if !is_alone() {
        return;
    }
    let (Watched { watch, layout, roles, _folder, .. }, reaper) = (watched(), Reaper::start());
    let sleeper = || shell(&reaper, &layout.project(), "exec sleep 60");
    let (former, runner, bystander) = (sleeper(), sleeper(), sleeper());
    roles.assign(former.clone(), Role::Runner);
    roles.assign(runner.clone(), Role::Runner);
    roles.assign(bystander.clone(), Role::Bystander);
    let launched = r#"{\"step\":7,\"pid\":$$,\"event\":{\"launched\":{\"shape\":\"child\"}}}"#;
    let probe = shell(
        &reaper,
        &layout.project(),
        &format!("echo \"{launched}\" >{WITNESS}; exec sleep 60"),
    );
    assert!(
        watch.coordinator.until(Duration::from_secs(30), || watch.probes.running() == [7]).unwrap()
    );

    let pid = |process: &Process| process.pid().as_raw();
    let counted = |scope| -> Vec<_> {
        watch.survivors.now_in(scope).unwrap().iter().map(|one| (one.pid, one.shape)).collect()
    };
    assert_eq!(counted(Scope::Project), [(pid(&former), None), (pid(&probe), Some(Shape::Child))]);
    assert_eq!(counted(Scope::Cell).len(), 3);
    watch.probes.dismiss(7).unwrap();
    assert!(watch.probes.alive(7).is_empty());
    [former, runner, bystander].iter().for_each(|process| process.signal(Signal::SIGKILL).unwrap());
}

#[test]
fn the_first_sync_that_counts_is_not_that_of_a_draft() {
    if !is_alone() {
        return;
    }
    let Watched { watch, layout, tape, _folder, .. } = watched();
    let (state, recorder) =
        (DurableState::all_in(vec![layout.home()], &layout), watch.coordinator.recorder.clone());
    let trace = Trace::start(state, Namer::new(None), &Reaper::start(), recorder, None).unwrap();
    let run = |script: &str| {
        let process = shell(&trace.reaper, &layout.home(), script);
        assert!(watch.coordinator.sees_exit(&process, Duration::from_secs(30)));
    };
    run("echo 1 >draft-1; sync draft-1; mv draft-1 saved");
    trace.aim(Aim::FirstSync);
    run("echo 2 >draft-2; sync draft-2; mv draft-2 saved; echo 3 >log; sync log; : >later");
    assert!(trace.end().unwrap().is_some());
    assert_eq!(tape.all::<Crashed>()[0].point.to_string(), "fsync:~/log#1");
    assert_eq!(Vec::from_iter(trace.unsynced_files()), [layout.home().join("log")]);
}
