//! `check` and `report` notice a report that is not as runcert wrote it.

use std::fs;

use predicates::str::{contains, is_empty};
use runcert_harness::evidence::Bounds;
use runcert_harness::verdict::{Level, Profile, Verdict};
use serde_json::{Value, json};

use crate::{Desk, LEAK};

const EDITED: &str = "report.json is not as it was recorded";

pub fn failure(report: &mut Value) -> &mut Value {
    let mut results = report["scenarios"][0]["results"].as_array_mut().unwrap().iter_mut();
    results.find(|result| result["verdict"] == "fail").unwrap()
}

/// A run with a failure in `out`, and its `report.json` alone in `public`.
fn failed_run() -> Desk {
    let desk = Desk::new();
    desk.wrapper("leaky", LEAK);
    desk.run("--bin ./leaky --out out").code(1);
    desk.write("public/report.json", &desk.read("out/report.json"));
    desk
}

#[test]
fn any_edit_to_report_json_is_an_error_with_or_without_the_evidence() {
    let desk = failed_run();
    let original = desk.json("out/report.json");
    let edits: [fn(&mut Value); 15] = [
        |report| failure(report)["level"] = "should".into(),
        |report| failure(report)["verdict"] = "pass".into(),
        |report| failure(report)["profile"] = "ledger".into(),
        |report| failure(report)["sentence"] = "Nothing.".into(),
        |report| failure(report)["reason"] = "harmless".into(),
        |report| failure(report)["violations"][0]["observed"] = "nothing".into(),
        |report| {
            failure(report)["known"] = json!({"verdict": "fail", "reason": "a", "flaky": true})
        },
        |report| report["scenarios"][0]["results"] = json!([]),
        |report| report["scenarios"][0]["counts"]["launches"] = 9.into(),
        |report| report["certified"] = json!(["core"]),
        |report| report["timeout_scale"] = 1.into(),
        |report| report["runner"]["name"] = "another".into(),
        |report| report["approved_by"] = "runcert".into(),
        |report| report["content_sha256"] = Value::Null,
        |report| report["runcert_version"] = "0.1.0".into(),
    ];
    for edit in edits {
        let mut report = original.clone();
        edit(&mut report);
        for folder in ["out", "public"] {
            desk.write(&format!("{folder}/report.json"), &report.to_string());
        }
        for line in ["check out", "report public --gate"] {
            desk.runcert(line).code(2).stdout(is_empty()).stderr(contains(EDITED));
        }
    }
    desk.write("public/report.json", &original.to_string());
    desk.edit_json("public/report.json", |report| report["scenarios"] = json!([]));
    desk.runcert("report public --gate").code(2).stderr(contains(EDITED));
}

#[test]
fn a_fresh_digest_gets_no_edit_past_the_catalog_or_the_evidence() {
    let desk = failed_run();
    let original = desk.report("out");
    let results = &original.scenarios[0].results;
    let at = results.iter().position(|result| result.verdict == Verdict::Fail).unwrap();
    let forged = |folder: &str, edit: &dyn Fn(&mut Vec<_>)| {
        let mut report = original.clone();
        edit(&mut report.scenarios[0].results);
        desk.save(folder, report);
        desk.runcert(&format!("report {folder} --gate")).code(2)
    };
    forged("public", &|all| all[at].level = Level::Should).stderr(contains("is a `must`"));
    forged("public", &|all| all[at].profile = Profile::Retained).stderr(contains("the profile"));
    forged("public", &|all| all[at].verdict = Verdict::Pass).stderr(contains("contradict"));
    forged("public", &|all| drop(all.remove(at))).stderr(contains("secret.at-rest is missing"));
    forged("out", &|all| (all[at].verdict, all[at].violations) = (Verdict::Pass, Vec::new()))
        .stderr(contains("is not what the evidence gives"));

    let mut without_contract = original.clone();
    without_contract.contract = 0;
    desk.save("public", without_contract);
    desk.runcert("report public --gate").code(2).stderr(contains("there is no contract 0"));
}

#[test]
fn an_edit_to_another_form_is_an_error() {
    let desk = failed_run();
    for form in ["out/summary.md", "out/junit.xml", "out/report.html"] {
        let original = desk.read(form);
        desk.write(form, &original.replacen("not certified", "certified", 1));
        for line in ["check out", "report out --gate"] {
            desk.runcert(line).code(2).stderr(contains(format!("{form} is not as it was")));
        }
        desk.write(form, &original);
    }
}

#[test]
fn a_report_that_was_only_saved_anew_is_not_edited() {
    let desk = failed_run();
    desk.edit_json("out/report.json", |_| ());
    for form in ["report.json", "summary.md", "junit.xml", "report.html"] {
        let path = format!("out/{form}");
        let text = format!("\u{feff}{}", desk.read(&path).replace('\n', "\r\n"));
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::write(desk.path(&path), utf16).unwrap();
    }
    desk.runcert("check out").code(1).stderr(is_empty());
    // As in a CI artifact, which leaves hidden files out.
    fs::remove_dir_all(desk.path("out/evidence/.version")).unwrap();
    desk.runcert("report out --gate").code(1).stderr(is_empty());
}

#[test]
fn a_report_past_its_limits_is_cut_to_them_and_keeps_its_verdicts() {
    let desk = failed_run();
    let mut report = desk.report("out");
    let files = (0..3000).map(|number| (format!("evidence/a/{number}"), "0".repeat(64)));
    report.scenarios[0].evidence.extend(files);
    let bounds = Bounds { bytes: 1 << 20, values: 3000 };
    report.seal_within(bounds);
    let json = serde_json::to_string_pretty(&report).unwrap();
    assert!(bounds.admit(json.as_bytes()) && json.contains("spawn-failure/index.json"));
    desk.write("public/report.json", &json);
    desk.runcert("report public --gate").code(1).stdout(contains("breaks:   secret.at-rest"));
}
