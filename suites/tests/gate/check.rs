use std::fs;

use predicates::str::{contains, is_empty};
use runcert_harness::evidence::sha256_hex;
use serde_json::json;

use crate::Desk;

const FACTS: &str = "out/evidence/process-session/spawn-failure/facts.jsonl";
const INDEX: &str = "out/evidence/process-session/spawn-failure/index.json";
const RUN: &str = "out/evidence/run.json";
const VERSION: &str = "out/evidence/.version/facts.jsonl";
const PACKAGE: &str = "out/evidence/package.sha256";
const REPORT: &str = "out/report.json";

#[test]
fn altered_or_missing_evidence_is_refused() {
    let desk = Desk::new();
    desk.run("--out out").success();
    let originals =
        [FACTS, INDEX, RUN, VERSION, PACKAGE, REPORT].map(|name| (name, desk.read(name)));
    let restore = || originals.iter().for_each(|(name, text)| desk.write(name, text));
    let refused = |cause: &str| {
        desk.runcert("check out").code(2).stdout(is_empty()).stderr(contains(cause));
        restore();
    };

    for (name, text) in &originals {
        fs::remove_file(desk.path(name)).unwrap();
        refused(name);
        if *name != REPORT {
            desk.write(name, &format!("{text}\n"));
            refused(name);
        }
    }
    desk.write(FACTS, &(desk.read(FACTS) + "\n"));
    desk.edit_json(INDEX, |index| {
        index["files"]["facts.jsonl"] = sha256_hex(desk.read(FACTS)).into()
    });
    refused("facts.jsonl is not as it was recorded: its digest is not the one in report.json");
    desk.edit_json(RUN, |run| run["plays"] = json!([]));
    refused("report.json lists it, and the evidence does not");
    desk.edit_json(REPORT, |report| report["scenarios"] = json!([]));
    refused("report.json does not list it");
    desk.write(REPORT, r#"{"format": 2}"#);
    refused("install a newer runcert");

    fs::rename(desk.path("out"), desk.path("moved")).unwrap();
    desk.runcert("check moved").success().stderr(is_empty());
}
