//! An output folder as it is read later, by `check` and `report`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use runcert_harness::evidence::EvidenceError;
use runcert_harness::report::{FORMAT, Report, printable};
use serde_json::Value;

use super::REPORT;
use crate::judge::{RUN_RECORD, judge_run};

/// `report.json` may come from anyone, so its text is made printable again.
pub fn saved_report(out: &Path) -> Result<Report, EvidenceError> {
    let path = out.join(REPORT);
    let bytes = fs::read(&path)
        .map_err(|source| EvidenceError::Unreadable { path: path.clone(), source })?;
    let malformed = |problem: String| EvidenceError::Malformed { path: path.clone(), problem };
    let mut json: Value = serde_json::from_slice(&bytes).map_err(|e| malformed(e.to_string()))?;
    if let Some(format) = json["format"].as_u64().filter(|format| *format > FORMAT.into()) {
        return Err(malformed(format!("its format is {format}; install a newer runcert")));
    }
    make_printable(&mut json);
    serde_json::from_value(json).map_err(|error| malformed(error.to_string()))
}

fn make_printable(json: &mut Value) {
    match json {
        Value::String(text) => *text = printable(text),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}

/// Judges the evidence again, provided that it is the very evidence that `saved` lists.
pub fn judge_again(out: &Path, saved: &Report) -> Result<Report, EvidenceError> {
    let altered = |file: &str, problem| EvidenceError::Altered { path: out.join(file), problem };
    if !saved.evidence.contains_key(RUN_RECORD) {
        let problem = format!("it lists no {RUN_RECORD}; if it was merged, check each shard");
        return Err(EvidenceError::Malformed { path: out.join(REPORT), problem });
    }
    let judged = judge_run(out)?;
    let (listed, found) = (digests(saved), digests(&judged));
    for (file, digest) in &listed {
        match found.get(file) {
            Some(own) if own == digest => {}
            Some(_) => return Err(altered(file, "its digest is not the one in report.json")),
            None => return Err(altered(file, "report.json lists it, and the evidence does not")),
        }
    }
    match found.keys().find(|file| !listed.contains_key(*file)) {
        Some(file) => Err(altered(file, "report.json does not list it")),
        None => Ok(judged),
    }
}

fn digests(report: &Report) -> BTreeMap<&String, &String> {
    report
        .scenarios
        .iter()
        .flat_map(|scenario| &scenario.evidence)
        .chain(&report.evidence)
        .collect()
}
