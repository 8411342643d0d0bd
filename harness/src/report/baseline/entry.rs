//! The two kinds of entry: one for a finding, and one for results of a scenario.

use std::collections::BTreeSet;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::input::shortened;
use crate::report::printable;
use crate::verdict::{Diagnosis, Level, Verdict};

/// In bytes. No name in the catalog comes near it.
pub(super) const NAME_LIMIT: usize = 200;
/// A report repeats a reason with each violation, so it shows no more bytes than this.
const REASON_SHOWN: usize = 8192;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, try_from = "Keys")]
pub(super) enum Entry {
    Finding(OfFinding),
    Results(OfResults),
}

/// It excuses one cause, and nothing else that breaks the same requirements.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct OfFinding {
    pub finding: String,
    #[serde(skip_serializing_if = "is_must")]
    pub level: Level,
    /// If there are any, it excuses these alone.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub about: BTreeSet<String>,
    /// A scenario that has to show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen_in: Option<String>,
    /// If there are any, it is excused in these scenarios alone, and they have to show it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub only_in: BTreeSet<String>,
    pub reason: String,
    #[serde(skip_serializing_if = "Not::not")]
    pub flaky: bool,
}

/// It excuses requirements of one scenario, whatever the cause.
#[derive(Clone, Debug, Serialize)]
pub(super) struct OfResults {
    pub scenario: String,
    pub requirements: Vec<String>,
    pub verdict: Verdict,
    pub reason: String,
    #[serde(skip_serializing_if = "Not::not")]
    pub flaky: bool,
}

fn is_must(level: &Level) -> bool {
    *level == Level::Must
}

impl OfFinding {
    pub fn witnesses(&self) -> impl Iterator<Item = &String> {
        self.seen_in.iter().chain(&self.only_in)
    }

    pub fn excuses(&self, cause: &Diagnosis, level: Level, scenario: &str) -> bool {
        self.finding == cause.finding
            && self.level <= level
            && (self.about.is_empty() || cause.about.iter().all(|it| self.about.contains(it)))
            && (self.only_in.is_empty() || self.only_in.contains(scenario))
    }
}

/// A reason as a report shows it.
pub(super) fn shown(reason: &str) -> String {
    printable(&shortened(reason, REASON_SHOWN).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// An entry as it is written, so that a slip in either kind is named.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    finding: Option<String>,
    level: Option<Level>,
    #[serde(default)]
    about: BTreeSet<String>,
    seen_in: Option<String>,
    #[serde(default)]
    only_in: BTreeSet<String>,
    scenario: Option<String>,
    #[serde(default)]
    requirements: Vec<String>,
    verdict: Option<Verdict>,
    reason: String,
    #[serde(default)]
    flaky: bool,
}

impl TryFrom<Keys> for Entry {
    type Error = String;

    fn try_from(keys: Keys) -> Result<Self, String> {
        let Keys { finding, level, about, seen_in, only_in, scenario, .. } = keys;
        let Keys { requirements, verdict, reason, flaky, .. } = keys;
        let mut names = requirements.iter().chain(&scenario).chain(&seen_in).chain(&only_in);
        if let Some(name) = names.find(|name| name.len() > NAME_LIMIT) {
            let name = shortened(name, 40);
            return Err(format!("`{name}` is longer than the limit of {NAME_LIMIT} bytes"));
        }
        let name = shortened(finding.as_ref().or(scenario.as_ref()).map_or("", |it| it), 80);
        let is_narrowed =
            level.is_some() || seen_in.is_some() || !about.is_empty() || !only_in.is_empty();
        let problem = match (finding, scenario, verdict) {
            (None, None, _) => return Err("an entry names no `finding` and no `scenario`".into()),
            _ if reason.trim().is_empty() => "gives no reason",
            (Some(finding), None, None) if requirements.is_empty() => {
                let level = level.unwrap_or(Level::Must);
                let entry = OfFinding { finding, level, about, seen_in, only_in, reason, flaky };
                return Ok(Self::Finding(entry));
            }
            (Some(_), ..) => "takes no `scenario`, `requirements` or `verdict`; use `only_in`",
            _ if is_narrowed => "has a key that only one with a `finding` takes",
            _ if requirements.is_empty() => "lists no requirement",
            (_, Some(scenario), Some(verdict @ (Verdict::Fail | Verdict::Inconclusive))) => {
                return Ok(Self::Results(OfResults {
                    scenario,
                    requirements,
                    verdict,
                    reason,
                    flaky,
                }));
            }
            _ => "must have the verdict `fail` or `inconclusive`",
        };
        Err(format!("an entry for {name} {problem}"))
    }
}
