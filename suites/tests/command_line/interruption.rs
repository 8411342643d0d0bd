//! runcert itself is stopped in the middle of a run.

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use assert_cmd::prelude::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use predicates::str::contains;

use crate::bench::{Bench, QUICK};

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A run whose runner is up, and will never answer.
fn hanging_run(bench: &Bench, isolation: &str) -> Child {
    let script = bench.wrapper("trap '' TERM INT HUP; while :; do sleep 60; done");
    let mut command = bench.runcert();
    command.args([
        "run",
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

#[test]
fn sigint_and_sigterm_write_a_partial_report_and_clean_up() {
    let bench = Bench::new();
    for (signal, code) in [(Signal::SIGINT, 130), (Signal::SIGTERM, 143)] {
        let run = hanging_run(&bench, "auto");
        kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
        run.wait_with_output()
            .unwrap()
            .assert()
            .code(code)
            .stdout(contains("this report is partial"));
        assert_eq!(bench.report()["scenarios"].as_array().unwrap().len(), 1);
        assert_eq!(bench.result("secret.model")["reason"], "runcert was interrupted");
        bench.assert_nothing_is_left();
    }
}

#[test]
fn after_sigkill_no_process_and_no_cell_remains() {
    let bench = Bench::new();
    for isolation in bench.isolations() {
        let mut run = hanging_run(&bench, isolation);
        run.kill().unwrap();
        run.wait().unwrap();
        eventually("all is gone", || bench.processes().is_empty() && bench.cells().is_empty());
        bench.runcert().args(["check", "out"]).assert().code(2);
    }
}

#[test]
fn when_the_supervisors_die_too_the_next_run_removes_only_their_cells() {
    let bench = Bench::new();
    for isolation in bench.isolations() {
        let mut run = hanging_run(&bench, isolation);
        let runcert = run.id().cast_signed();
        kill(Pid::from_raw(runcert), Signal::SIGSTOP).unwrap();
        let stats = procfs::process::all_processes()
            .unwrap()
            .flatten()
            .filter_map(|process| process.stat().ok());
        for supervisor in stats.filter(|stat| stat.ppid == runcert) {
            kill(Pid::from_raw(supervisor.pid), Signal::SIGKILL).unwrap();
        }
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
