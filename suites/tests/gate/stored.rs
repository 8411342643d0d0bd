//! What an earlier release wrote still opens whole. The folders in `stored/` are never rewritten.

use std::fs;

use predicates::prelude::*;
use predicates::str::{contains, is_empty};
use serde_json::{Value, json};

use crate::edits::failure;
use crate::programs::REFERENCE;
use crate::{Desk, LEAK};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gate/stored/format-1");
const FIRST_RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gate/stored/0.1.0");

fn with_first_release() -> Desk {
    let desk = Desk::new();
    desk.copy(FIRST_RELEASE, "old");
    desk
}

#[test]
fn evidence_report_and_baseline_of_format_1_give_the_same_verdicts() {
    let desk = Desk::new();
    std::os::unix::fs::symlink(FORMAT_1, desk.path("old")).unwrap();
    // A verdict that differs from the stored report's is a note on stderr.
    desk.runcert("check old")
        .code(1)
        .stdout(contains("breaks:   secret.at-rest"))
        .stderr(is_empty());
    desk.runcert("check old --baseline old/baseline.toml")
        .success()
        .stderr(contains("--write-baseline narrows"));
    desk.runcert("report old --gate --out merged").code(1);
    let violations = |name| {
        let all = failure(&mut desk.json(name))["violations"].take();
        let as_then = |one: &Value| json!([one["expected"], one["observed"], one["evidence"]]);
        Value::from_iter(all.as_array().unwrap().iter().map(as_then)).to_string()
    };
    // A merged report leads to the evidence from where the merge was made.
    let merged = violations("merged/report.json").replace("old/evidence/", "evidence/");
    assert_eq!(merged, violations("old/report.json"));
}

#[test]
fn shards_of_the_first_release_pass_the_gate_with_or_without_their_evidence() {
    let desk = with_first_release();
    desk.runcert("check old/shards/1").success().stdout(contains("1 known, 0 new"));
    desk.runcert("report old/shards/1 --gate").code(3);
    for shard in ["1", "2"] {
        desk.runcert("report old/shards --gate").success().stdout(contains("known, 0 new"));
        fs::remove_dir_all(desk.path(&format!("old/shards/{shard}/evidence"))).unwrap();
    }
    desk.runcert("report old/shards --gate --out merged").success().stderr(is_empty());
    for merged in ["merged", "old/merged"] {
        desk.runcert(&format!("report {merged} --gate"))
            .success()
            .stdout(contains("1 known, 0 new"));
    }
}

#[test]
fn a_sweep_of_a_verb_suite_of_the_first_release_opens_and_is_seen_to_be_short() {
    let desk = with_first_release();
    let short = || contains("reached 2 of ").and(contains("and a certificate needs 8"));
    desk.runcert("check old/sweep").success().stdout(short());
    fs::remove_dir_all(desk.path("old/sweep/evidence")).unwrap();
    desk.runcert("report old/sweep --gate").success().stdout(short());
}

#[test]
fn a_certificate_of_the_first_release_stands_and_gains_its_coverage() {
    let desk = with_first_release();
    desk.runcert("report old/certified --gate")
        .success()
        .stdout(contains("profile retained: certified, on 20 of 20 scenarios"));
    fs::remove_file(desk.path("old/certified/summary.md")).unwrap();
    desk.edit_json("old/certified/report.json", |report| {
        report["scenarios"].as_array_mut().unwrap().pop();
    });
    desk.runcert("report old/certified --gate").code(2).stderr(contains("do not follow"));
}

#[test]
fn a_subreaper_run_of_the_first_release_certifies_nothing_and_gives_no_log_command() {
    let desk = with_first_release();
    assert!(desk.read("old/subreaper/report.json").contains("##[error]"));
    let said = || contains("left the runner unconfined").and(contains("##[error]").not());
    desk.runcert("check old/subreaper").code(1).stdout(said());
    fs::remove_dir_all(desk.path("old/subreaper/evidence")).unwrap();
    desk.runcert("report old/subreaper --gate").code(1).stdout(said());
}

/// Turns the failure into a pass, with all that follows from it in `report.json`.
fn pass_the_failure(report: &mut Value) {
    let result = failure(report);
    (result["verdict"], result["violations"]) = ("pass".into(), json!([]));
    for profile in report["profiles"].as_array_mut().unwrap() {
        let obstacles = profile["obstacles"].as_array_mut().unwrap();
        obstacles.retain(|obstacle| !obstacle.as_str().unwrap().ends_with("failed"));
    }
}

#[test]
fn an_edit_to_a_report_of_the_first_release_is_noticed() {
    let edits: [fn(&mut Value); 6] = [
        |report| failure(report)["level"] = "should".into(),
        |report| failure(report)["verdict"] = "pass".into(),
        |report| failure(report)["known"] = Value::Null,
        |report| report["scenarios"][0]["results"].as_array_mut().unwrap().truncate(1),
        |report| report["missing"] = json!([]),
        pass_the_failure,
    ];
    for edit in edits {
        let desk = with_first_release();
        desk.edit_json("old/shards/1/report.json", edit);
        let edited = || contains("report.json is not as it was recorded");
        desk.runcert("check old/shards/1").code(2).stderr(edited());
        fs::remove_dir_all(desk.path("old/shards/1/evidence")).unwrap();
        desk.runcert("report old/shards/1 --gate").code(2).stderr(edited());
    }
}

#[test]
fn other_words_and_verdicts_of_the_first_release_are_no_edit_and_todays_count() {
    let desk = Desk::new();
    desk.copy(FORMAT_1, "old");
    // As if that release had missed the leak, and had worded the requirement otherwise.
    desk.edit_json("old/report.json", |report| {
        failure(report)["sentence"] = "As it was worded then.".into();
        pass_the_failure(report);
    });
    for line in ["check old", "report old --gate"] {
        desk.runcert(line)
            .code(1)
            .stdout(contains("breaks:   secret.at-rest").and(contains("worded then").not()))
            .stderr(contains("differs from today's judgement in 1 of its verdicts"));
    }
}

#[test]
fn manifests_and_a_baseline_of_the_first_release_serve_a_new_run() {
    let desk = with_first_release();
    desk.wrapper("old/leaky", LEAK);
    let flags = "--runner old/runcert.toml --baseline old/baseline.toml --timeout-scale 3";
    desk.runcert(&format!("run secrets::ignored-dotenv {flags} --out new"))
        .success()
        .stdout(contains("1 known, 0 new, 0 stale"));
    desk.runcert(&format!("run {} --runner old/whole.toml --bin {REFERENCE}", crate::SCENARIO))
        .success();
    desk.runcert("report new old/shards/1 --gate").code(2).stderr(contains("runcert that played"));
}
