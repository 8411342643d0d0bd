//! A runner or a disk runs into a limit: the cause is named, nothing is passed and no one is blamed.

use std::fs;

use assert_cmd::assert::OutputAssertExt;

use crate::bench::{Bench, QUICK};

fn assert_all_inconclusive(scenario: &serde_json::Value, cause: &str) {
    for result in scenario["results"].as_array().unwrap() {
        assert_eq!(result["verdict"], "inconclusive", "{result}");
        assert!(result["reason"].as_str().unwrap().contains(cause), "{result}");
    }
}

#[test]
fn a_runner_that_fills_its_folder_is_ended_and_the_other_scenario_keeps_its_result() {
    let bench = Bench::new();
    // It does so only where git ignores `.env`, which is in one of the two scenarios.
    let script = bench.wrapper(
        r#"if grep -q '^/.env$' .gitignore; then
        for part in $(seq 15); do fallocate -l 256M "$HOME/$part"; done
        head -c 300M /dev/zero > "$HOME/rest"; sleep 600; fi"#,
    );
    for isolation in bench.isolations() {
        bench.run(&["dotenv", "--bin", script, "--isolation", isolation]).code(3);
        let scenarios = &bench.report()["scenarios"];
        let named = |name| scenarios.as_array().unwrap().iter().find(|one| one["name"] == name);
        assert_all_inconclusive(named(QUICK).unwrap(), "files passed the limit of 4 GiB");
        let other = named("secrets::unignored-dotenv").unwrap()["results"].as_array().unwrap();
        assert!(other.iter().all(|result| result["verdict"] == "pass"));
        bench.assert_nothing_is_left();
    }
}

#[test]
fn a_scenario_that_passes_its_time_limit_is_ended_in_each_kind_of_cell() {
    let bench = Bench::new();
    let script = bench.wrapper("trap '' TERM INT HUP; while :; do sleep 60; done");
    let manifest = bench.manifest("deadlines.scenario_s = 2");
    for isolation in bench.isolations() {
        for keep in [None, Some("--keep")] {
            let arguments =
                [QUICK, "--runner", manifest, "--bin", script, "--isolation", isolation];
            bench.runcert().arg("run").args(arguments).args(keep).assert().code(3);
            assert_all_inconclusive(&bench.report()["scenarios"][0], "passed its limit of 2 s");
            assert_eq!(bench.processes().len(), 0);
        }
    }
}

#[test]
fn a_flood_of_small_or_of_large_model_requests_is_ended() {
    for (senders, bytes) in [(2, 2), (16, 30_000_000)] {
        let bench = Bench::new();
        let flood = format!(
            r#"#!/bin/bash
            [ "$1" = --version ] && exit
            address=${{AGENT_BASE_URL#http://}}; address=${{address%/v1}}
            for sender in $(seq {senders}); do
                while exec 3<>"/dev/tcp/${{address/://}}"; do
                    printf 'POST /v1/chat/completions HTTP/1.1\r\nContent-Length: {bytes}\r\n\r\n' >&3
                    if (({bytes} > 2)); then head -c {bytes} /dev/zero; else echo 0; fi >&3
                    read -r reply <&3
                done &
            done
            wait"#
        );
        let script = bench.script("");
        fs::write(bench.path(script), flood).unwrap();
        bench.run(&[QUICK, "--bin", script, "--timeout-scale", "5"]).code(3);
        let cause = "the runner sent the model more than 2000 requests or 512 MiB";
        assert_all_inconclusive(&bench.report()["scenarios"][0], cause);
        bench.assert_nothing_is_left();
    }
}

#[test]
fn a_ledger_of_too_many_json_values_is_inconclusive() {
    let bench = Bench::new();
    let script = bench.wrapper(
        "mkdir -p .agent/runtime/events; yes '{}' | head -n 4100000 > .agent/runtime/events/other.jsonl",
    );
    bench.run(&["background-stop", "--bin", script]).code(3);
    let reason = bench.result("ledger.readable")["reason"].to_string();
    assert!(reason.contains("other.jsonl passes the limit of 32000000 JSON values"), "{reason}");
    assert_eq!(bench.result("process.readiness")["verdict"], "pass");
}

#[test]
fn a_ledger_of_a_million_torn_lines_fails_with_a_short_list() {
    let bench = Bench::new();
    let script = bench.wrapper(
        "mkdir -p .agent/runtime/events; yes x | head -n 1000000 > .agent/runtime/events/other.jsonl",
    );
    bench.run(&["background-stop", "--bin", script]).code(1);
    assert_eq!(bench.result("ledger.readable")["violations"].as_array().unwrap().len(), 50);
}
