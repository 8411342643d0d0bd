//! What an earlier release wrote still opens whole. The folders in `stored/` are never rewritten.

use predicates::str::{contains, is_empty};

use crate::Desk;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gate/stored/format-1");

#[test]
fn evidence_report_and_baseline_of_format_1_give_the_same_verdicts() {
    let desk = Desk::new();
    std::os::unix::fs::symlink(FORMAT_1, desk.path("old")).unwrap();
    // A verdict that differs from the stored report's is a warning on stderr.
    desk.runcert("check old").code(1).stdout(contains("FAIL secret.at-rest")).stderr(is_empty());
    desk.runcert("check old --baseline old/baseline.toml").success().stderr(is_empty());
    desk.runcert("report old --gate --out merged").code(1);
    let results = |name| desk.json(name)["scenarios"][0]["results"].to_string();
    // A merged report leads to the evidence from where the merge was made.
    let merged = results("merged/report.json").replace("old/evidence/", "evidence/");
    assert_eq!(merged, results("old/report.json"));
}
