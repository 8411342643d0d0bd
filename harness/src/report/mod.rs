//! The public account of a run. A placeholder stands in it for each secret and project path.

mod certificate;
mod comparison;
mod redact;
pub mod terminal;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use certificate::{Certificate, Member};
pub use comparison::{comparison, markdown_text};
pub use redact::{Redactor, printable};

use crate::cell::Isolation;
use crate::manifest::Capability;
use crate::verdict::{Level, Profile, Verdict, Violation};

/// The version of `report.json` that this build writes.
pub const FORMAT: u32 = 1;

/// The result of a run of runcert. Later versions may add keys.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format: u32,
    pub runner: RunnerIdentity,
    /// The contract version that the manifest pins.
    pub contract: u32,
    pub capabilities: BTreeSet<Capability>,
    pub isolation: Isolation,
    /// What the isolation does not give, and how to get it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolation_note: Option<String>,
    pub seed: u64,
    /// The number of the signal that cut the run short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrupted: Option<i32>,
    pub certified: Vec<Profile>,
    /// Where each profile that the run touched stands.
    pub profiles: Vec<Certificate>,
    pub scenarios: Vec<ScenarioReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub passed: u32,
    pub of: u32,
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
    pub fn absorb_repeat(&mut self, again: Self) {
        let rate_of = |result: &RequirementResult| {
            result
                .rate
                .unwrap_or(Rate { passed: u32::from(result.verdict == Verdict::Pass), of: 1 })
        };
        self.duration_ms += again.duration_ms;
        self.barred_by_host |= again.barred_by_host;
        self.evidence.extend(again.evidence);
        for (result, other) in self.results.iter_mut().zip(again.results) {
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

    pub fn exit_code(&self) -> u8 {
        let any = |verdict| self.scenarios.iter().any(|scenario| scenario.verdict() == verdict);
        match self.interrupted {
            Some(signal) => 128 + signal as u8,
            None if any(Verdict::Fail) => 1,
            None if any(Verdict::Inconclusive) => 3,
            None if any(Verdict::Pass) => 0,
            None => 2,
        }
    }
}
