//! Known failures. A baseline changes the exit code, and never a verdict or a certificate.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, RequirementResult, ScenarioReport, printable};
use crate::evidence::sha256_hex;
use crate::verdict::{Level, Verdict};

const FORMAT: u32 = 1;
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
        let Versioned { format } = toml::from_str(text).map_err(|error| error.to_string())?;
        if format != FORMAT {
            return Err(format!("its format is {format}, and this runcert reads only {FORMAT}"));
        }
        let baseline: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        for Entry { scenario, requirements, verdict, reason, .. } in &baseline.known {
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
        let twice = baseline.results().find(|(key, _)| !listed.insert(*key));
        if let Some(((scenario, requirement), _)) = twice {
            return Err(format!("it lists {requirement} twice for {scenario}"));
        }
        Ok(baseline)
    }

    pub fn to_toml(&self) -> String {
        HEADER.to_owned() + &toml::to_string(self).expect("a baseline is plain data")
    }

    /// Each scenario and requirement that it lists.
    pub fn results(&self) -> impl Iterator<Item = ((&str, &str), Known)> {
        self.known.iter().flat_map(|entry| {
            let reason = printable(&entry.reason.split_whitespace().collect::<Vec<_>>().join(" "));
            let known = Known { verdict: entry.verdict, reason, flaky: entry.flaky };
            let keys = entry.requirements.iter().map(|id| (entry.scenario.as_str(), id.as_str()));
            keys.map(move |key| (key, known.clone()))
        })
    }

    /// Marks the results that it lists, and no others.
    pub fn mark(&self, scenario: &mut ScenarioReport) {
        let listed: BTreeMap<_, _> = self.results().collect();
        for result in &mut scenario.results {
            result.known = listed.get(&(&scenario.name, &result.requirement)).cloned();
        }
    }

    /// The baseline that `report` meets. What the run could not judge stays as it was.
    pub fn updated(&self, report: &Report) -> Self {
        let mut listed: BTreeMap<_, _> = self.results().collect();
        for (scenario, result) in report.results() {
            let key = (scenario.name.as_str(), result.requirement.as_str());
            let before = listed.remove(&key);
            let flaky = before.as_ref().is_some_and(|known| known.flaky)
                || result.rate.is_some_and(|rate| rate.passed > 0);
            let now = match (before, result.verdict) {
                (before, Verdict::Unsupported) => before,
                (Some(known), verdict) if known.allows(verdict) => Some(Known { flaky, ..known }),
                (_, Verdict::Pass) => None,
                _ if result.level == Level::Should => None,
                (_, verdict) => Some(Known { verdict, reason: result.cause(), flaky }),
            };
            listed.extend(now.map(|known| (key, known)));
        }
        let mut causes: BTreeMap<(&str, Known), Vec<String>> = BTreeMap::new();
        for ((scenario, requirement), known) in listed {
            causes.entry((scenario, known)).or_default().push(requirement.to_owned());
        }
        let entries = causes.into_iter().map(|((scenario, known), requirements)| {
            let Known { verdict, reason, flaky } = known;
            Entry { scenario: scenario.to_owned(), requirements, verdict, reason, flaky }
        });
        Self { format: FORMAT, known: entries.collect() }
    }
}

impl Report {
    pub fn hold_to(&mut self, baseline: &Baseline) {
        self.baseline_sha256 = Some(sha256_hex(baseline.to_toml()));
        self.scenarios.iter_mut().for_each(|scenario| baseline.mark(scenario));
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
