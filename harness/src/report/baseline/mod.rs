//! Known failures. A baseline changes the exit code, and never a verdict or a certificate.

mod edit;
#[cfg(test)]
mod tests;
mod update;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, RequirementResult, ScenarioReport, printable};
use crate::evidence::sha256_hex;
use crate::input::{DEPTH_LIMIT, line_at, line_too_deep, shortened};
use crate::verdict::Verdict;

const FORMAT: u32 = 1;
/// In bytes. No name in the catalog comes near it.
const NAME_LIMIT: usize = 200;
/// A report repeats a reason with each requirement, so it shows no more bytes than this.
const REASON_SHOWN: usize = 8192;
const HEADER: &str = "\
# Known results for `runcert run --baseline`. Give each its reason, and add `flaky = true` to one
# that sometimes passes. `--write-baseline` keeps both.
";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    format: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    known: Vec<Entry>,
}

/// Requirements of one scenario that share a cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    scenario: String,
    requirements: Vec<String>,
    verdict: Verdict,
    reason: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    flaky: bool,
}

/// What the baseline says of one result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Known {
    pub verdict: Verdict,
    pub reason: String,
    pub flaky: bool,
}

impl Default for Baseline {
    fn default() -> Self {
        Self { format: FORMAT, known: Vec::new() }
    }
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        if let Some(line) = line_too_deep(text) {
            return Err(format!(
                "line {line} is nested deeper than the limit of {DEPTH_LIMIT} levels"
            ));
        }
        let placed = |error: toml::de::Error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            format!("line {line}: {}", shortened(error.message(), NAME_LIMIT))
        };
        let Versioned { format } = toml::from_str(text).map_err(placed)?;
        if format != FORMAT {
            return Err(format!("its format is {format}, and this runcert reads only {FORMAT}"));
        }
        let baseline: Self = toml::from_str(text).map_err(placed)?;
        for Entry { scenario, requirements, verdict, reason, .. } in &baseline.known {
            let mut names = requirements.iter().chain([scenario]);
            if let Some(name) = names.find(|name| name.len() > NAME_LIMIT) {
                let name = shortened(name, 40);
                return Err(format!("`{name}` is longer than the limit of {NAME_LIMIT} bytes"));
            }
            let problem = if !matches!(verdict, Verdict::Fail | Verdict::Inconclusive) {
                "must have the verdict `fail` or `inconclusive`"
            } else if reason.trim().is_empty() {
                "gives no reason"
            } else if requirements.is_empty() {
                "lists no requirement"
            } else {
                continue;
            };
            return Err(format!("an entry for {scenario} {problem}"));
        }
        let mut listed = BTreeSet::new();
        let twice = baseline.listed().find(|key| !listed.insert(*key));
        if let Some((scenario, requirement)) = twice {
            return Err(format!("it lists {requirement} twice for {scenario}"));
        }
        Ok(baseline)
    }

    pub fn to_toml(&self) -> String {
        HEADER.to_owned() + &toml::to_string(self).expect("a baseline is plain data")
    }

    /// Each scenario and requirement that it lists.
    pub fn listed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.known.iter().flat_map(|entry| {
            entry.requirements.iter().map(|id| (entry.scenario.as_str(), id.as_str()))
        })
    }

    /// Marks the results that it lists, and no others.
    pub fn mark(&self, scenario: &mut ScenarioReport) {
        let own = Vec::from_iter(self.known.iter().filter(|entry| entry.scenario == scenario.name));
        for result in &mut scenario.results {
            let entry = own.iter().find(|entry| entry.requirements.contains(&result.requirement));
            result.known = entry.map(|entry| entry.known());
        }
    }
}

impl Entry {
    fn known(&self) -> Known {
        let reason = shortened(&self.reason, REASON_SHOWN);
        let reason = printable(&reason.split_whitespace().collect::<Vec<_>>().join(" "));
        Known { verdict: self.verdict, reason, flaky: self.flaky }
    }
}

impl Report {
    pub fn hold_to(&mut self, baseline: &Baseline) {
        self.baseline_sha256 = Some(sha256_hex(baseline.to_toml()));
        self.scenarios.iter_mut().for_each(|scenario| baseline.mark(scenario));
        self.unmark_if_unjudged();
    }

    /// No baseline excuses a run that judged nothing, in any form of its report.
    pub fn unmark_if_unjudged(&mut self) {
        if self.judged_nothing() {
            let results = self.scenarios.iter_mut().flat_map(|scenario| &mut scenario.results);
            results.for_each(|result| result.known = None);
        }
    }
}

impl Known {
    /// A flaky entry allows anything better than its verdict too.
    fn allows(&self, verdict: Verdict) -> bool {
        verdict == self.verdict || self.flaky && verdict < self.verdict
    }
}

impl RequirementResult {
    /// The baseline's entry, when this result did not pass and is as that entry says.
    pub fn excuse(&self) -> Option<&Known> {
        self.known.as_ref().filter(|known| self.is_problem() && known.allows(self.verdict))
    }

    /// It passed, though the baseline says that it never does.
    pub fn is_stale(&self) -> bool {
        self.verdict == Verdict::Pass && self.known.as_ref().is_some_and(|known| !known.flaky)
    }
}
