//! `report.json` as a file: within its limits, and with a digest of its own content.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::wording::VIOLATIONS_SHOWN;
use super::{FORMAT, Report, ScenarioReport, printable};
use crate::evidence::{Bounds, EvidenceError, sha256_hex, weight};
use crate::verdict::Violation;

/// A whole run of the reference takes a tenth of the values.
pub const BOUNDS: Bounds = Bounds { bytes: 128 << 20, values: 1_000_000 };

/// A report as it was found, of which nothing has been checked.
pub struct Unchecked {
    pub report: Report,
    weight: usize,
}

impl Unchecked {
    pub fn read(path: &Path) -> Result<Self, EvidenceError> {
        BOUNDS.document(path, FORMAT).map(|(report, weight)| Self { report, weight })
    }

    /// Whether the file holds what was sealed, and no further key. Its layout does not matter.
    pub fn is_as_sealed(&self) -> bool {
        let unsealed = Report { content_sha256: None, ..self.report.clone() };
        self.report.content_sha256 == Some(sha256_hex(pretty(&unsealed)))
            && self.weight == weight(&pretty(&self.report), BOUNDS.values)
    }
}

impl Report {
    /// Makes the report fit its limits, and gives it the digest of its content. Nothing may change
    /// between this and the writing.
    pub fn seal(&mut self) {
        self.seal_within(Bounds { bytes: BOUNDS.bytes - 1024, values: BOUNDS.values - 1 });
    }

    /// No cut changes a verdict, and the evidence holds all that is cut.
    pub fn seal_within(&mut self, bounds: Bounds) {
        let cuts: [fn(&mut ScenarioReport); 3] = [
            |scenario| scenario.evidence.retain(|file, _| is_always_listed(file)),
            |scenario| scenario.timeline.omit_all(),
            |scenario| {
                let results = scenario.results.iter_mut();
                for result in results {
                    if Violation::thin_out(&mut result.violations, VIOLATIONS_SHOWN) {
                        let listed = format!("the first {VIOLATIONS_SHOWN} violations are listed");
                        result.reason = Some(listed + ", and one of each further cause");
                    }
                }
            },
        ];
        self.content_sha256 = None;
        let mut json = pretty(self);
        for cut in cuts {
            if bounds.admit(&json) {
                break;
            }
            self.scenarios.iter_mut().for_each(cut);
            json = pretty(self);
        }
        self.content_sha256 = Some(sha256_hex(json));
    }

    /// A saved report may come from anyone, so each text is made [`printable`] again.
    pub fn made_printable(mut self) -> Self {
        let scenarios = mem::take(&mut self.scenarios).into_iter().map(spelled_out).collect();
        Self { scenarios, ..spelled_out(self) }
    }

    /// The digest of each evidence file that it lists.
    pub fn digests(&self) -> BTreeMap<&String, &String> {
        self.scenarios.iter().flat_map(|one| &one.evidence).chain(&self.evidence).collect()
    }
}

/// A play's index, which has the digests of the play's other files.
pub fn is_always_listed(file: &str) -> bool {
    file.ends_with("/index.json") && !file.contains("/ledger/")
}

fn pretty(report: &Report) -> Vec<u8> {
    serde_json::to_vec_pretty(report).expect("a report is plain data")
}

fn spelled_out<T: Serialize + DeserializeOwned>(part: T) -> T {
    fn spell_out(json: &mut Value) {
        match json {
            Value::String(text) => *text = printable(text),
            Value::Array(items) => items.iter_mut().for_each(spell_out),
            Value::Object(fields) => fields.values_mut().for_each(spell_out),
            _ => {}
        }
    }
    let mut json = serde_json::to_value(part).expect("a report is plain data");
    spell_out(&mut json);
    serde_json::from_value(json).expect("only text was changed")
}

/// serde_json may round a number's last digit, which the digest would take for an edit.
pub(super) fn exact_number<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let number = Box::<RawValue>::deserialize(from)?.get().parse::<f64>().ok();
    number.filter(|number| number.is_finite()).ok_or_else(|| D::Error::custom("expected a number"))
}
