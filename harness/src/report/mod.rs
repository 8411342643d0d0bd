//! The public account of a run. A placeholder stands in it for each secret and project path.

mod baseline;
mod certificate;
mod comparison;
mod merge;
mod redact;
pub mod terminal;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use baseline::{Baseline, Known};
pub use certificate::{Certificate, Member};
pub use comparison::{comparison, markdown_text};
pub use redact::{Redactor, printable};

use crate::cell::Isolation;
use crate::evidence::sha256_hex;
use crate::manifest::Capability;
use crate::verdict::{Level, Profile, Verdict, Violation};

/// The version of `report.json` that this build writes.
pub const FORMAT: u32 = 1;

/// The result of a run of runcert. Later versions may add keys.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format: u32,
    /// The version of runcert that judged.
    pub runcert_version: String,
    pub runner: RunnerIdentity,
    /// The contract version that the manifest pins.
    pub contract: u32,
    pub capabilities: BTreeSet<Capability>,
    pub isolation: Isolation,
    /// What the isolation does not give, and how to get it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolation_note: Option<String>,
    /// Of merged shards, the first one's; each scenario's `command` has its own.
    pub seed: u64,
    /// What every deadline and grace period was multiplied by.
    pub timeout_scale: f64,
    /// Of the baseline's entries, when the run was held to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_sha256: Option<String>,
    /// The scenarios of the selection that were left to shards which are not in this report.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub missing: BTreeSet<String>,
    /// The number of the signal that cut the run short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrupted: Option<i32>,
    pub certified: Vec<Profile>,
    /// Where each profile that the run touched stands.
    pub profiles: Vec<Certificate>,
    pub scenarios: Vec<ScenarioReport>,
    /// The SHA-256 of each evidence file that belongs to no scenario. Empty once merged.
    pub evidence: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerIdentity {
    pub name: String,
    /// The first line that the manifest's `version` command printed, or `unknown`.
    pub version: String,
    /// Of the program that was launched, which may be a wrapper.
    pub binary_sha256: String,
    pub manifest_sha256: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioReport {
    /// `suite::scenario`.
    pub name: String,
    pub duration_ms: u64,
    /// The command that plays this scenario alone.
    pub command: String,
    /// Why it was not played.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// It was skipped because the host lacks a feature.
    #[serde(default)]
    pub barred_by_host: bool,
    /// The evidence in numbers.
    pub counts: BTreeMap<String, u64>,
    pub results: Vec<RequirementResult>,
    /// The SHA-256 of each evidence file, by its path in the output folder.
    pub evidence: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RequirementResult {
    pub requirement: String,
    pub level: Level,
    pub verdict: Verdict,
    pub profile: Profile,
    pub sentence: String,
    /// Why it is unsupported or inconclusive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<Violation>,
    /// Present when the scenario was repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    /// Present when the baseline lists it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Known>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub passed: u32,
    pub of: u32,
}

impl RequirementResult {
    pub fn is_problem(&self) -> bool {
        matches!(self.verdict, Verdict::Fail | Verdict::Inconclusive)
    }

    /// Why it did not pass, in one line.
    pub fn cause(&self) -> String {
        match self.violations.first() {
            Some(first) => format!("expected {}; observed {}", first.expected, first.observed),
            None => self.reason.clone().unwrap_or_else(|| self.verdict.to_string()),
        }
    }
}

impl ScenarioReport {
    pub fn suite(&self) -> &str {
        self.name.split("::").next().unwrap_or_default()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.results.iter().filter(|result| result.verdict == verdict).count()
    }

    pub fn has_must(&self, verdict: Verdict) -> bool {
        self.results.iter().any(|result| result.level == Level::Must && result.verdict == verdict)
    }

    /// The worst verdict of a `must`; `unsupported` only when nothing could be judged.
    pub fn verdict(&self) -> Verdict {
        let judged = [Verdict::Fail, Verdict::Inconclusive, Verdict::Pass];
        judged.into_iter().find(|verdict| self.has_must(*verdict)).unwrap_or(Verdict::Unsupported)
    }

    /// Adds another play of the same scenario. Each requirement keeps its worst result.
    fn absorb_repeat(&mut self, again: Self) {
        let rate_of = |result: &RequirementResult| {
            result
                .rate
                .unwrap_or(Rate { passed: u32::from(result.verdict == Verdict::Pass), of: 1 })
        };
        self.duration_ms += again.duration_ms;
        self.barred_by_host |= again.barred_by_host;
        self.evidence.extend(again.evidence);
        for other in again.results {
            let same = self.results.iter_mut().find(|own| own.requirement == other.requirement);
            let Some(result) = same else {
                self.results.push(other);
                continue;
            };
            let (before, now) = (rate_of(result), rate_of(&other));
            if other.verdict > result.verdict {
                *result = other;
            }
            result.rate = Some(Rate { passed: before.passed + now.passed, of: before.of + now.of });
        }
    }
}

impl Report {
    /// Every result, with its scenario.
    pub fn results(&self) -> impl Iterator<Item = (&ScenarioReport, &RequirementResult)> {
        self.scenarios
            .iter()
            .flat_map(|scenario| scenario.results.iter().map(move |result| (scenario, result)))
    }

    /// Adds a play of a scenario, which may be a repeat.
    pub fn add(&mut self, played: ScenarioReport) {
        match self.scenarios.iter_mut().find(|earlier| earlier.name == played.name) {
            Some(earlier) => earlier.absorb_repeat(played),
            None => self.scenarios.push(played),
        }
        let Self { missing, scenarios, .. } = self;
        missing.retain(|name| scenarios.iter().all(|scenario| scenario.name != *name));
    }

    pub fn hold_to(&mut self, baseline: &Baseline) {
        self.baseline_sha256 = Some(sha256_hex(baseline.to_toml()));
        self.scenarios.iter_mut().for_each(|scenario| baseline.mark(scenario));
    }

    /// What a reader must know before trusting the verdicts.
    pub fn notes(&self) -> Vec<String> {
        let count = |wanted: fn(&RequirementResult) -> bool| {
            self.results().filter(|(_, result)| wanted(result)).count()
        };
        let baseline = self.baseline_sha256.as_ref().map(|_| {
            let known = count(|result| result.excuse().is_some());
            let new = count(|result| result.is_problem() && result.gate() != Verdict::Pass);
            let stale = count(RequirementResult::is_stale);
            format!("against the baseline: {known} known, {new} new, {stale} stale")
        });
        let (scale, missing) = (self.timeout_scale, self.missing.len());
        let notes = [
            self.isolation_note.clone(),
            (scale != 1.0).then(|| format!("every deadline was multiplied by {scale}")),
            self.interrupted.map(|_| "the run was interrupted, so this report is partial".into()),
            (missing > 0).then(|| {
                format!(
                    "{missing} scenarios were left to other shards, which `runcert report` merges"
                )
            }),
            baseline,
        ];
        notes.into_iter().flatten().collect()
    }

    pub fn exit_code(&self) -> u8 {
        let any = |verdict| self.results().any(|(_, result)| result.gate() == verdict);
        let judged = self.scenarios.iter().any(|one| one.verdict() != Verdict::Unsupported);
        match self.interrupted {
            Some(signal) => (signal as u8).saturating_add(128),
            None if any(Verdict::Fail) => 1,
            None if any(Verdict::Inconclusive) => 3,
            // A shard may draw nothing that the runner supports.
            None if judged || !self.missing.is_empty() => 0,
            None => 2,
        }
    }

    /// The exit code when no further shard will come.
    pub fn exit_code_as_whole(&self) -> u8 {
        match self.exit_code() {
            0 if !self.missing.is_empty() => 3,
            code => code,
        }
    }
}
