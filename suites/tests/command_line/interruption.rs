//! runcert itself is stopped in the middle of a run.

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use assert_cmd::prelude::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use predicates::str::contains;
use runcert_harness::cell::Process;

use crate::bench::{Bench, QUICK};

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A run whose runner is up, and will not answer until there is a file `signs/go`.
fn hanging_run(bench: &Bench, isolation: &str) -> Child {
    let script = bench.wrapper(
        r#"trap '' TERM INT HUP
        until [ -e "${0%/*}/signs/go" ]; do sleep 0.1; done
        trap - TERM INT HUP"#,
    );
    fs::create_dir_all(bench.path("signs")).unwrap();
    let mut command = bench.runcert();
    command.args([
        "run",
        "--runner",
        bench.manifest("reach = ['{{manifest_dir}}/signs']"),
        "--suite",
        "secrets",
        "--jobs",
        "1",
        "--timeout-scale",
        "20",
        "--bin",
        script,
        "--isolation",
        isolation,
    ]);
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    let is_the_run = |process: &procfs::process::Process| {
        process.cmdline().is_ok_and(|argv| argv.contains(&"--agent-enqueue".into()))
    };
    eventually("the runner is up", || bench.processes().iter().any(is_the_run));
    child
}

/// A hanging run's own children: its scenario's supervisor, the starter, and any spare's.
fn supervisors_of(run: &Child) -> Vec<Process> {
    // The one that asks for the version may end at any moment.
    let own =
        Vec::from_iter(children_of(run.id().cast_signed()).into_iter().flat_map(Process::open));
    assert!(own.len() >= 2, "{own:?}");
    own
}

fn children_of(parent: i32) -> Vec<i32> {
    let all = procfs::process::all_processes().unwrap().flatten();
    let stats = all.filter_map(|process| process.stat().ok());
    stats.filter(|stat| stat.ppid == parent).map(|stat| stat.pid).collect()
}

#[test]
fn sigint_and_sigterm_write_a_partial_report_and_clean_up() {
    let bench = Bench::new();
    for (signal, code) in [(Signal::SIGINT, 130), (Signal::SIGTERM, 143)] {
        let run = hanging_run(&bench, "auto");
        let supervisors = supervisors_of(&run);
        kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
        run.wait_with_output()
            .unwrap()
            .assert()
            .code(code)
            .stdout(contains("this report is partial"));
        assert_eq!(bench.report()["scenarios"].as_array().unwrap().len(), 1);
        assert_eq!(bench.result("secret.model")["reason"], "runcert was interrupted");
        assert!(!supervisors.iter().any(Process::is_alive));
        bench.assert_nothing_is_left();
    }
}

#[test]
fn after_sigkill_no_process_and_no_cell_remains() {
    let bench = Bench::new();
    for isolation in bench.isolations() {
        let mut run = hanging_run(&bench, isolation);
        let supervisors = supervisors_of(&run);
        run.kill().unwrap();
        run.wait().unwrap();
        eventually("the supervisors are gone", || !supervisors.iter().any(Process::is_alive));
        eventually("all is gone", || bench.processes().is_empty() && bench.cells().is_empty());
        bench.runcert().args(["check", "out"]).assert().code(2);
    }
}

#[test]
fn when_the_supervisors_die_too_the_next_run_removes_only_their_cells() {
    let bench = Bench::new();
    for isolation in bench.isolations() {
        let mut run = hanging_run(&bench, isolation);
        let supervisors = supervisors_of(&run);
        kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGSTOP).unwrap();
        supervisors.iter().for_each(|supervisor| supervisor.signal(Signal::SIGKILL).unwrap());
        run.kill().unwrap();
        run.wait().unwrap();
        eventually("the runner is gone", || bench.processes().is_empty());
        // In namespaces, a cell is in memory.
        assert_eq!(bench.cells().is_empty(), *isolation == "namespaces");

        let foreign = bench.path("tmp/runcert-someone-elses");
        fs::create_dir_all(&foreign).unwrap();
        eventually("the stale cells are gone", || {
            bench.run(&[QUICK]).success();
            bench.cells() == [foreign.clone()]
        });
        fs::remove_dir(foreign).unwrap();
    }
}

#[test]
fn the_death_of_the_starter_and_of_a_spare_costs_no_scenario() {
    let bench = Bench::new();
    let has_spare = bench.isolations().contains(&"namespaces");
    let run = hanging_run(&bench, "auto");
    let runs_nothing = |own: &Process| {
        children_of(own.pid().as_raw()).into_iter().all(|init| children_of(init).is_empty())
    };
    let idle = || Vec::from_iter(supervisors_of(&run).into_iter().filter(runs_nothing));
    eventually("the version is known", || idle().len() == 1 + usize::from(has_spare));
    for process in idle() {
        process.signal(Signal::SIGKILL).unwrap();
        eventually("it is gone", || !process.is_alive());
    }
    fs::write(bench.path("signs/go"), "").unwrap();
    run.wait_with_output().unwrap().assert().success();
    assert!(bench.report()["scenarios"].as_array().unwrap().len() > 1);
}

#[test]
fn a_signal_ends_runcert_at_once_while_it_prepares() {
    let bench = Bench::new();
    // Its digest would take many minutes.
    let huge = fs::File::options().write(true).open(bench.path(bench.script(""))).unwrap();
    huge.set_len(1 << 40).unwrap();
    for (command, signal) in
        [("run", Signal::SIGTERM), ("run", Signal::SIGINT), ("doctor", Signal::SIGTERM)]
    {
        let mut runcert = bench.runcert();
        let child =
            runcert.args([command, "--bin", "./runner.sh"]).stdout(Stdio::null()).spawn().unwrap();
        let process = procfs::process::Process::new(child.id().cast_signed()).unwrap();
        eventually("it reads the program", || process.io().is_ok_and(|io| io.rchar > 50 << 20));
        let held = Process::open(process.pid).unwrap();
        let _ended_anyway = Ended(&held);
        held.signal(signal).unwrap();
        eventually("it has ended", || !held.is_alive());
        child.wait_with_output().unwrap().assert().code(128 + signal as i32);
        assert!(!bench.path("out").exists());
    }
}

/// Kills a process that a failed test would leave.
struct Ended<'a>(&'a Process);

impl Drop for Ended<'_> {
    fn drop(&mut self) {
        let _ = self.0.signal(Signal::SIGKILL);
    }
}
