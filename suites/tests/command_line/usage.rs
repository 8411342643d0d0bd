//! Mistakes in the command line, and the commands that only print.

use std::fs;

use assert_cmd::prelude::*;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::bench::{Bench, QUICK, stdout};

#[test]
fn a_wrong_name_exits_2_and_lists_the_choices() {
    let bench = Bench::new();
    bench
        .run(&["--suite", "proces-session"])
        .code(2)
        .stderr(contains("did you mean `process-session`").and(contains("\n  secrets\n")));
    bench
        .run(&["--runner", "codec"])
        .code(2)
        .stderr(contains("unknown runner `codec`").and(contains(", codex, ")));
    bench
        .run(&["no-such-scenario"])
        .code(2)
        .stderr(contains("the selection is empty").and(contains("process-session::sandbox")));
    bench
        .run(&["--suite", "secrets", "sandbox"])
        .code(2)
        .stderr(contains("the selection is empty"));
    bench
        .run(&["--bin", "./missing"])
        .code(2)
        .stderr(contains("`./missing` is missing or not executable"));
    bench
        .runcert()
        .args(["explain", "cursor.chian"])
        .assert()
        .code(2)
        .stderr(contains("did you mean `cursor.chain`"));
    assert!(!bench.path("out").exists());
}

#[test]
fn a_wholly_unsupported_selection_exits_2_and_says_what_is_missing() {
    Bench::new()
        .run(&["launcher-sigkill"])
        .code(2)
        .stderr(contains("the manifest declares no `wrapper`"));
}

#[test]
fn numbers_out_of_range_are_refused() {
    for flag in [
        "--jobs=0",
        "--repeat=0",
        "--timeout-scale=0",
        "--timeout-scale=nan",
        "--shard=3/2",
        "--shard=0/2",
    ] {
        Bench::new().run(&[flag]).code(2).stderr(contains("invalid value"));
    }
}

#[test]
fn the_alias_selects_the_kill_scenario_alone() {
    let bench = Bench::new();
    bench.run(&["--suite", "process-session-runner-kill"]).success();
    let report = bench.report();
    assert_eq!(report["scenarios"].as_array().unwrap().len(), 1);
    assert_eq!(report["scenarios"][0]["name"], "process-session::runner-kill-reconciliation");
    assert_eq!(report["scenarios"][0]["counts"]["reconciliations"], 1);
    assert_eq!(report["certified"], serde_json::json!([]));
}

#[test]
fn out_never_overwrites_a_folder_that_is_not_runcerts() {
    let bench = Bench::new();
    fs::create_dir(bench.path("out")).unwrap();
    fs::write(bench.path("out/report.json"), "mine").unwrap();
    bench.run(&[QUICK]).code(2).stderr(contains("runcert did not make it"));
    assert_eq!(fs::read_to_string(bench.path("out/report.json")).unwrap(), "mine");
}

#[test]
fn a_second_run_replaces_only_what_the_first_wrote() {
    let bench = Bench::new();
    bench.run(&[QUICK]).success();
    fs::write(bench.path("out/notes.txt"), "mine").unwrap();
    bench.run(&["secrets::after-kill"]).success();
    assert!(!bench.path("out/evidence/secrets/ignored-dotenv").exists());
    assert_eq!(fs::read_to_string(bench.path("out/notes.txt")).unwrap(), "mine");
}

#[test]
fn list_and_explain_show_the_catalog() {
    let bench = Bench::new();
    let list: Value =
        serde_json::from_str(&stdout(&bench.runcert().args(["list", "--json"]).assert().success()))
            .unwrap();
    let (scenarios, requirements) =
        (list["scenarios"].as_array().unwrap(), list["requirements"].as_array().unwrap());
    let of_the_session =
        |scenario: &&Value| scenario["name"].as_str().unwrap().starts_with("process-session::");
    assert_eq!(scenarios.iter().filter(of_the_session).count(), 9);
    assert!(scenarios[0]["requirements"].as_array().unwrap().contains(&"cursor.chain".into()));
    let chain =
        requirements.iter().find(|requirement| requirement["id"] == "cursor.chain").unwrap();
    assert_eq!((&chain["level"], &chain["profile"]), (&"must".into(), &"ledger".into()));
    let scenario = bench.runcert().args(["explain", "process-session::timeout"]).assert();
    scenario.success().stdout(contains("outlives its timeout").and(contains("cursor.chain")));
    let explained = bench.runcert().args(["explain", "cursor.chain"]).assert().success();
    explained.stdout(
        contains("Each poll begins where").and(contains("process-session::terminal-interaction")),
    );
}
