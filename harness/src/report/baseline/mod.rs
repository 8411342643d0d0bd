//! Known failures. A baseline changes the exit code. It changes no verdict, and earns no certificate.

mod edit;
mod entry;
#[cfg(test)]
mod tests;
mod update;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, RequirementResult, STORIES, ScenarioReport, printable};
use crate::evidence::sha256_hex;
use crate::input::{DEPTH_LIMIT, line_at, line_too_deep, shortened};
use crate::verdict::{Level, VIOLATIONS_LISTED, Verdict};
use entry::{Entry, NAME_LIMIT, OfFinding, OfResults, shown};

/// Format 1 has no entries for findings.
const FORMAT: u32 = 2;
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

/// What the baseline says of one result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Known {
    pub verdict: Verdict,
    pub reason: String,
    pub flaky: bool,
}

/// A finding that the baseline lists, and that did not show. Only a `must` fails the gate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stale {
    pub finding: String,
    pub level: Level,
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
        if !(1..=FORMAT).contains(&format) {
            return Err(format!("its format is {format}, and this runcert reads 1 to {FORMAT}"));
        }
        let baseline: Self = toml::from_str(text).map_err(placed)?;
        let (mut results, mut findings) = (BTreeSet::new(), BTreeSet::new());
        let twice = baseline.listed().find(|key| key.1.is_some() && !results.insert(*key));
        if let Some((scenario, Some(requirement))) = twice {
            return Err(format!("it lists {requirement} twice for {scenario}"));
        }
        if let Some(twice) = baseline.findings().find(|entry| !findings.insert(&entry.finding)) {
            return Err(format!("it lists {} twice", shortened(&twice.finding, NAME_LIMIT)));
        }
        Ok(baseline)
    }

    pub fn to_toml(&self) -> String {
        HEADER.to_owned() + &toml::to_string(self).expect("a baseline is plain data")
    }

    fn findings(&self) -> impl Iterator<Item = &OfFinding> {
        self.known
            .iter()
            .filter_map(|one| if let Entry::Finding(it) = one { Some(it) } else { None })
    }

    fn results(&self) -> impl Iterator<Item = &OfResults> {
        self.known
            .iter()
            .filter_map(|one| if let Entry::Results(it) = one { Some(it) } else { None })
    }

    /// Each scenario that it names, with each requirement that it lists there.
    pub fn listed(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let results = self.results().flat_map(|entry| {
            entry.requirements.iter().map(|id| (entry.scenario.as_str(), Some(id.as_str())))
        });
        results.chain(self.findings().flat_map(OfFinding::witnesses).map(|name| (&**name, None)))
    }

    /// Whether some entry excuses failures whatever their cause.
    pub fn excuses_any_cause(&self) -> bool {
        self.results().any(|entry| entry.verdict == Verdict::Fail)
    }

    /// Marks the results and violations that it excuses, and no others.
    pub fn mark(&self, scenario: &mut ScenarioReport) {
        let ScenarioReport { name, results, .. } = scenario;
        let own = Vec::from_iter(self.results().filter(|entry| entry.scenario == *name));
        for result in results {
            let entry = own.iter().find(|entry| entry.requirements.contains(&result.requirement));
            result.known = entry.map(|OfResults { verdict, reason, flaky, .. }| Known {
                verdict: *verdict,
                reason: shown(reason),
                flaky: *flaky,
            });
            self.mark_violations(result, name);
        }
        let shows = |id: &str| {
            scenario.violations().flat_map(|(_, one)| &one.cause).any(|cause| cause.finding == id)
        };
        let due = self.findings().filter(|entry| entry.witnesses().any(|it| *it == scenario.name));
        let (flaky, steady): (Vec<_>, Vec<_>) =
            due.filter(|entry| !shows(&entry.finding)).partition(|entry| entry.flaky);
        let stale = steady.into_iter().filter(|_| scenario.is_settled());
        let stale = stale.map(|it| Stale { finding: printable(&it.finding), level: it.level });
        scenario.stale = stale.collect();
        let unshown = flaky.into_iter().filter(|entry| entry.level == Level::Must);
        scenario.unshown = unshown.map(|entry| printable(&entry.finding)).collect();
    }

    fn mark_violations(&self, result: &mut RequirementResult, scenario: &str) {
        let as_a_whole = result.excuse().map(|known| known.reason.clone());
        let mut first = None;
        for violation in &mut result.violations {
            let excuses = |entry: &&OfFinding| {
                violation.cause.iter().any(|cause| entry.excuses(cause, result.level, scenario))
            };
            let entry = self.findings().find(excuses);
            violation.known = entry.map(|entry| shown(&entry.reason)).or(as_a_whole.clone());
            first = first.or(entry);
        }
        // A list that is full may have left a further cause out.
        let is_excused = result.violations.len() < VIOLATIONS_LISTED
            && result.violations.iter().all(|violation| violation.known.is_some());
        if let Some(OfFinding { reason, flaky, .. }) = first.filter(|_| is_excused) {
            result.known =
                Some(Known { verdict: Verdict::Fail, reason: shown(reason), flaky: *flaky });
        }
    }
}

impl ScenarioReport {
    /// It was played and wholly judged, so that what it does not show is not there.
    fn is_settled(&self) -> bool {
        let has = |verdict| self.results.iter().any(|result| result.verdict == verdict);
        self.name != STORIES
            && !self.inert
            && !has(Verdict::Inconclusive)
            && self.verdict() != Verdict::Unsupported
    }
}

impl Report {
    /// Its findings have to be named anew afterwards.
    pub fn hold_to(&mut self, baseline: &Baseline) {
        self.baseline_sha256 = Some(sha256_hex(baseline.to_toml()));
        self.scenarios.iter_mut().for_each(|scenario| baseline.mark(scenario));
        self.unmark_if_unjudged();
    }

    /// No baseline excuses a run that judged nothing, in any form of its report.
    pub fn unmark_if_unjudged(&mut self) {
        if self.judged_nothing() {
            for result in self.scenarios.iter_mut().flat_map(|scenario| &mut scenario.results) {
                result.known = None;
                result.violations.iter_mut().for_each(|violation| violation.known = None);
            }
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

    /// It passed, though the baseline says that it sometimes fails.
    pub(super) fn passed_by_luck(&self) -> bool {
        let fails_at_times = |known: &Known| known.flaky && known.verdict == Verdict::Fail;
        self.verdict == Verdict::Pass && self.known.as_ref().is_some_and(fails_at_times)
    }

    /// It passed, though the baseline says that it never does.
    pub fn is_stale(&self) -> bool {
        self.verdict == Verdict::Pass && self.known.as_ref().is_some_and(|known| !known.flaky)
    }
}
