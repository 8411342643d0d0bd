//! The drivers on shell scripts, with no model and no watch.

use std::rc::Rc;

use super::*;
use crate::cell::{Reaper, Roles};
use crate::evidence::facts::{Boot, Cause, Command};
use crate::leak::Scanner;
use crate::manifest::{Manifest, Overlay, RunnerProcess, Template, Variables};
use crate::testing::{Tape, coordinator, is_alone, manifest};

fn session(manifest: &Manifest, folder: &tempfile::TempDir) -> (Session, Rc<Program>, Tape) {
    nix::sys::prctl::set_child_subreaper(true).unwrap();
    let (coordinator, tape) = coordinator();
    let pad = Launchpad {
        program: "/bin/sh".into(),
        probe: Default::default(),
        environment: vec![("PATH".into(), "/usr/bin:/bin".into())],
        reaper: Reaper::start(),
        scanner: Scanner::new(&[]),
    };
    let program = Rc::new(Program::new(pad, folder.path(), Variables::default(), coordinator));
    (Session::new(manifest, program.clone(), Roles::default()), program, tape)
}

fn await_rest(driver: &mut dyn Driver, program: &Program) {
    let coordinator = &program.coordinator;
    let rested =
        coordinator.wait(coordinator.step_limit(), || Ok(driver.is_at_rest()?.then_some(())));
    assert!(rested.unwrap().is_some());
}

#[test]
fn a_foreground_run_ends_with_its_process_and_is_resumed_by_the_id_that_it_printed() {
    if !is_alone() {
        return;
    }
    let manifest = manifest(
        r#"commands.run = ["-c", "echo id $0$MARK"]
        commands.resume = ["-c", "exit $0", "{{session}}"]
        commands.session = { regex = 'id (\d+)' }"#,
    );
    let folder = tempfile::tempdir().unwrap();
    let (session, program, tape) = session(&manifest, &folder);
    let mut driver = Foreground::new(session, RunnerProcess::default());
    let (args, env) = (vec![Template("4".into())], [("MARK".into(), Template("2".into()))].into());
    program.configure(Overlay { args, env, ..Overlay::default() });
    assert!(!driver.knows_session());

    driver.prompt(Prompt::NewSession).unwrap();
    await_rest(&mut driver, &program);
    assert!(driver.went_well() && driver.knows_session() && !driver.had_nothing_to_resume());
    driver.prompt(Prompt::Resume).unwrap();
    await_rest(&mut driver, &program);
    assert_eq!(driver.ended().unwrap(), "the runner exited with code 42");
    assert_eq!(tape.all::<Command>()[1].arguments, ["-c", "exit $0", "42", "4"]);
}

#[test]
fn a_foreground_runner_is_its_launch_unless_a_client_is_sought() {
    if !is_alone() {
        return;
    }
    let manifest = manifest(r#"commands.run = ["-c", "exec sleep 60"]"#);
    // A shell's background job ignores SIGINT, and the runner would inherit that from this test.
    // SAFETY: the default action involves no handler.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    let folder = tempfile::tempdir().unwrap();
    let (session, program, _) = session(&manifest, &folder);
    let mut driver = Foreground::new(session, RunnerProcess::ModelClient);
    driver.prompt(Prompt::NewSession).unwrap();
    assert!(driver.seeks_client());
    assert_eq!(driver.heard_from(None).unwrap_err().cause, Cause::Mismatch);
    driver.close().unwrap();

    let mut driver = Foreground::new(
        Session::new(&manifest, program.clone(), Roles::default()),
        RunnerProcess::default(),
    );
    driver.prompt(Prompt::NewSession).and_then(|()| driver.heard_from(None)).unwrap();
    driver.interrupt().unwrap();
    await_rest(&mut driver, &program);
    assert_eq!(driver.ended().unwrap(), "the runner died of SIGINT");
}

#[test]
fn a_daemon_is_found_by_its_status_asked_for_permission_and_stopped() {
    if !is_alone() {
        return;
    }
    let manifest = manifest(
        r#"commands.run = ["-c", "sleep 60 >/dev/null 2>&1 & echo pid $! >status; echo a1 >pending"]
        daemon = { status = ["-c", "cat status"], pid = { regex = 'pid (\d+)' }, idle = { regex = 'approved' } }
        [approval]
        pending = ["-c", "cat pending"]
        action = { regex = 'a\d' }
        approve = ["-c", "echo approved $0 >>status; : >pending", "{{action}}"]
        deny = ["-c", "exit 1"]"#,
    );
    let folder = tempfile::tempdir().unwrap();
    let (session, program, tape) = session(&manifest, &folder);
    let mut driver = Daemon::new(session, manifest.daemon.clone().unwrap(), || None);
    driver.prompt(Prompt::NewSession).unwrap();
    assert_eq!(tape.all::<Boot>()[0].process.pid, driver.runner().unwrap().pid().as_raw());
    assert!(!driver.is_at_rest().unwrap() && !driver.can_follow_up());

    let action = driver.permission_request(true).unwrap().unwrap();
    driver.answer_permission(&action, true).unwrap();
    assert_eq!(driver.permission_request(true).unwrap(), None);
    await_rest(&mut driver, &program);
    assert!(driver.went_well() && driver.ended().is_none());
    driver.close().unwrap();
    assert_eq!(driver.ended().unwrap(), "the daemon ended");
}

#[test]
fn a_status_that_names_a_process_outside_the_cell_is_refused() {
    if !is_alone() {
        return;
    }
    let manifest = manifest(
        r#"commands.run = ["-c", ":"]
        daemon = { status = ["-c", "echo $PPID"], pid = { regex = '\d+' } }"#,
    );
    let folder = tempfile::tempdir().unwrap();
    let mut driver =
        Daemon::new(session(&manifest, &folder).0, manifest.daemon.clone().unwrap(), || None);
    assert!(driver.prompt(Prompt::NewSession).unwrap_err().message.contains("is not in the cell"));
    assert!(driver.runner().is_none());
}

/// The arguments of the resume after each of two runs. `$0` is HOME.
fn resumed_with(commands: &str) -> Vec<String> {
    let manifest =
        manifest(&format!("commands.resume = ['-c', ':', '{{{{session}}}}']\n{commands}"));
    let folder = tempfile::tempdir().unwrap();
    let (session, program, tape) = session(&manifest, &folder);
    program.set("home", folder.path().to_str());
    let mut driver = Foreground::new(session, RunnerProcess::default());
    for how in [Prompt::NewSession, Prompt::Resume].repeat(2) {
        driver.prompt(how).unwrap();
        await_rest(&mut driver, &program);
    }
    let launches = tape.all::<Command>().into_iter();
    launches.filter_map(|launch| launch.arguments.get(2).cloned()).collect()
}

#[test]
fn a_session_id_is_taken_from_stderr_or_a_new_files_name_or_is_chosen_for_the_runner() {
    if !is_alone() {
        return;
    }
    let finder = "commands.session = { regex = 'id-(\\w+)' }";
    let on_stderr = "commands.run = ['-c', 'echo id-out; echo id-err >&2']";
    let ids = resumed_with(&format!("{finder}\n{on_stderr}\ncommands.session_in = 'stderr'"));
    assert_eq!(ids, ["err", "err"]);

    // The second run writes to the first one's file too, and has a child with a session.
    let files =
        "commands.run = ['-c', 'test -e id-m && : > id-z && sleep 0.1 && : > id-a; echo >> id-m']";
    let ids = resumed_with(&format!("{finder}\n{files}\ncommands.session_in = 'file-name'"));
    assert_eq!(ids, ["m", "z"]);

    let ids = resumed_with("commands.run = ['-c', ':', '{{session}}']");
    assert!(ids[0] == ids[1] && ids[1] != ids[2] && ids[2] == ids[3], "{ids:?}");
    assert!(uuid::Uuid::try_parse(&ids[0]).is_ok());
}

#[test]
fn of_two_sessions_at_once_each_has_the_file_that_holds_its_task() {
    if !is_alone() {
        return;
    }
    // The first is saved only after the second.
    let manifest = manifest(
        r#"commands.run = ["-c", "case $0 in *1) until [ -s id-*2 ]; do sleep 0.01; done; esac; echo $0 > id-$0", "{{task}}"]
        commands.resume = ["{{session}}"]
        commands.session = { regex = 'id-(\w+)' }
        commands.session_in = "file-name""#,
    );
    let folder = tempfile::tempdir().unwrap();
    let (session, program, _) = session(&manifest, &folder);
    program.set("home", folder.path().to_str());
    let tasks = ["Kq3vXw9ZmT5rLp01", "Hd8nBc4YsJ6gFe02"];
    let drivers = tasks.map(|task| {
        program.set("task", task);
        let mut driver = Foreground::new(session.clone(), RunnerProcess::default());
        driver.prompt(Prompt::NewSession).map(|()| driver).unwrap()
    });
    for (mut driver, task) in drivers.into_iter().zip(tasks) {
        await_rest(&mut driver, &program);
        driver.take_note();
        assert_eq!(program.variable("session"), task);
    }
}
