//! Programs that are no runner at all end in bounded time, with the cause named and no pass.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::bench::{Bench, QUICK};

/// Runs the script as a daemon's command, and as a runner that lasts as long as its run.
fn is_inconclusive(script: &str, causes: [&str; 2]) {
    let bench = Bench::new();
    let foreground = "format = 1\ncontract = 1\nextends = 'reference'\nwithout = ['daemon', 'approval', 'ledger']\n";
    fs::write(bench.path("foreground.toml"), foreground).unwrap();
    for (runner, cause) in ["reference", "foreground.toml"].into_iter().zip(causes) {
        let outcome = bench.run(&[
            QUICK,
            "--runner",
            runner,
            "--bin",
            bench.script(script),
            "--timeout-scale",
            "0.2",
        ]);
        outcome.code(3).stdout(contains(cause).and(contains("\u{1b}").not()));
        let report = bench.report();
        assert!(
            report["scenarios"][0]["results"]
                .as_array()
                .unwrap()
                .iter()
                .all(|result| result["verdict"] == "inconclusive")
        );
        bench.assert_nothing_is_left();
    }
}

#[test]
fn one_that_exits_at_once() {
    is_inconclusive(
        "exit 0",
        [
            "the runner never came up",
            "the runner exited with code 0 before its first model request",
        ],
    );
}

#[test]
fn one_that_fails_with_a_message() {
    is_inconclusive(
        "echo no licence >&2; exit 7",
        ["`run` exited with code 7; the stderr of `run` ends: no licence", "ends: no licence"],
    );
}

#[test]
fn one_that_hangs_and_ignores_signals() {
    is_inconclusive(
        "trap '' TERM INT HUP; while :; do sleep 60; done",
        ["`run` hangs", "waited 3 s in vain for its first model request"],
    );
}

#[test]
fn one_that_prints_garbage() {
    is_inconclusive(
        r"printf '\377\376\033[2J{{{garbage\n'",
        [r"\u{1b}[2J{{{garbage", r"\u{1b}[2J{{{garbage"],
    );
}

#[test]
fn one_that_floods_its_stdout() {
    is_inconclusive("exec yes flooding", ["`run` hangs", "the stdout of `run` ends: flooding"]);
}
