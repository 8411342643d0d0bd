//! What a sweep adds up to, and how it is shown.

use std::collections::BTreeSet;

use predicates::prelude::*;
use predicates::str::contains;

use crate::Desk;
use crate::programs::EXTENDING;

#[test]
fn the_ledger_is_judged_also_where_a_resume_only_reconciles() {
    let desk = Desk::new();
    let manifest =
        "format = 1\ncontract = 1\nextends = 'reference'\nwithout = ['commands.follow_up']";
    desk.write("m.toml", manifest);
    for scenario in ["double-resume", "sweep"] {
        let flags = "--runner m.toml --seed 1 --sweep-points 6 --timeout-scale 3 --out out";
        desk.runcert(&format!("run crash-recovery::{scenario} {flags}")).success();
        let report = desk.json("out/report.json");
        let results = report["scenarios"][0]["results"].as_array().unwrap();
        for id in ["recovery.accounted", "recovery.once", "action.no-replay"] {
            let result = results.iter().find(|result| result["requirement"] == id).unwrap();
            // Only the sweep starts a process, whose audit could be doubled.
            let is_due = id != "action.no-replay" || scenario == "sweep";
            let verdict = if is_due { "pass" } else { "unsupported" };
            assert_eq!(result["verdict"], verdict, "{scenario}: {result}");
            // A pass names its witness, which in a sweep lies at a crash point.
            let witness = result["witness"]["evidence"].as_str();
            let at_a_point = witness.map(|place| place.contains("/points/"));
            assert_eq!(at_a_point, is_due.then_some(scenario == "sweep"), "{scenario}: {result}");
        }
    }
    let found = &desk.json("out/report.json")["scenarios"][0]["counts"]["points.found"];
    let row = format!("points found, tried, reached, failed | {found}, 6, 6, 0 |");
    desk.runcert("report --table out").success().stdout(contains(row));
}

#[test]
fn a_sweep_of_too_few_points_or_of_one_alone_certifies_nothing() {
    let desk = Desk::new();
    let sweep = "resource-reconciliation::crash-sweep";
    let weak = format!("{sweep} reached 1 of ");
    desk.runcert(&format!("run {sweep} --sweep-points 1 --out out")).stdout(contains(&weak));
    assert!(desk.read("out/summary.md").contains(&weak));
    let facts = desk.read("out/evidence/resource-reconciliation/crash-sweep/facts.jsonl");
    let first = facts.lines().find(|line| line.contains("state-change")).unwrap();
    let point = first.parse::<serde_json::Value>().unwrap()["fact"]["point"].take();
    let point: runcert_harness::trace::Point = serde_json::from_value(point).unwrap();
    desk.runcert(&format!("run {sweep} --crash-point {point} --out out"))
        .stdout(contains(format!("{sweep} was played at one --crash-point alone")));
}

#[test]
fn a_state_that_leaves_out_the_session_certifies_nothing() {
    let desk = Desk::new();
    let misses = "crash-recovery::sweep misses the session";
    let sweep = |state: &str| {
        desk.write("m.toml", &format!("{EXTENDING}{state}"));
        let flags = "--runner m.toml --sweep-points 1 --timeout-scale 3 --out out";
        desk.runcert(&format!("run crash-recovery::sweep {flags}"))
    };
    sweep("").success().stdout(contains(misses).not());
    sweep("state.ignore = { regex = '.' }").code(3).stdout(contains("reached 0 of 0 crash points"));
    for state in ["state.ignore = { regex = '/' }", "state.paths = ['.agent/runtime/events']"] {
        sweep(state).stdout(contains(misses).and(contains("saved in <project>/.agent/")));
        desk.runcert("report out --gate").stdout(contains(misses));
    }
}

#[test]
fn kept_states_clear_the_safe_points_and_a_real_kill_confirms_each_other() {
    let desk = Desk::new();
    let state =
        "state.paths = ['~/locks', '.agent/sessions']\nstate.ignore = { regex = '/sessions' }";
    desk.write(
        "m.toml",
        &format!("format = 1\ncontract = 2\nextends = 'reference-foreground'\n{state}"),
    );
    // A kill between the two leaves a lock that is never taken over.
    let locks = "mkdir ~/locks/held || exit 1; rmdir ~/locks/held";
    desk.wrapper("locks", &format!("[ -d ~/locks ] || mkdir ~/locks; echo >>~/locks/log; {locks}"));
    let failing_points = |points: &str| {
        let flags = "--runner m.toml --bin ./locks --seed 1 --timeout-scale 3 --out out";
        desk.runcert(&format!("run crash-recovery::sweep {flags} --sweep-points {points}")).code(1);
        desk.runcert("check out").code(1);
        let sweep = desk.json("out/report.json")["scenarios"][0].take();
        let results = sweep["results"].as_array().unwrap();
        let works = results.iter().find(|it| it["requirement"] == "resume.works").unwrap();
        let commands = works["violations"].as_array().unwrap().iter().map(|it| &it["command"]);
        (BTreeSet::from_iter(commands.map(ToString::to_string)), sweep["counts"].clone())
    };
    let (from_kept_states, counts) = failing_points("all");
    assert_eq!(from_kept_states.len(), 2, "{from_kept_states:?}");
    assert_eq!(counts["points.reached"], counts["points.found"]);
    assert!(counts["points.killed"].as_u64() < counts["points.found"].as_u64(), "{counts}");
    assert_eq!(failing_points("100").0, from_kept_states);
}
