//! The reference as a foreground program, which is how released runners are driven. These are
//! quick scenarios in which that differs from a daemon; the nightly gate plays them all.

mod programs;

use std::fs;

use programs::{RUNCERT, command_in};
use serde_json::Value;

/// `requirement` passes, and no other fails or is left open, be it a `should`.
fn passes(scenario: &str, requirement: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mut runcert = command_in(folder.path(), RUNCERT);
    runcert.args(["run", scenario, "--runner", "reference-foreground", "--out", "out"]);
    let output = runcert.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");

    let report = fs::read(folder.path().join("out/report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    let results = report["scenarios"][0]["results"].as_array().unwrap().iter();
    let judged: Vec<_> = results.filter(|result| result["verdict"] != "unsupported").collect();
    assert!(judged.iter().all(|result| result["verdict"] == "pass"), "{said}");
    assert!(judged.iter().any(|result| result["requirement"] == requirement), "{said}");
}

#[test]
fn it_talks_to_a_process_and_exits_after_the_answer() {
    passes("process-session::terminal-interaction", "run.completes");
}

#[test]
fn a_signal_ends_its_commands() {
    passes("process-cleanup::runner-sigterm", "cleanup.stubborn");
}

#[test]
fn it_states_its_cost_with_the_answer() {
    passes("process-output::stated-cost", "cost.unknown-price");
}

#[test]
fn it_gives_up_on_a_refusal_without_showing_the_key() {
    passes("secrets::provider-error", "secret.output");
}

#[test]
fn a_further_launch_resumes_after_a_kill() {
    passes("crash-recovery::mid-command", "resume.history");
}

#[test]
fn of_two_resumes_one_goes_on() {
    passes("crash-recovery::double-resume", "resume.single-writer");
}
