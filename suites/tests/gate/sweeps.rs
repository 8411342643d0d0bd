//! What a sweep adds up to, and how it is shown.

use predicates::str::contains;

use crate::Desk;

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
            assert_eq!(result["verdict"], "pass", "{scenario}: {result}");
        }
    }
    let found = &desk.json("out/report.json")["scenarios"][0]["counts"]["points.found"];
    let row = format!("points found, tried, reached, failed | {found}, 6, 6, 0 |");
    desk.runcert("report --table out").success().stdout(contains(row));
}
