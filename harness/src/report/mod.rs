//! The public account of a run. A placeholder stands in it for each secret and project path.

mod advice;
mod audit;
mod baseline;
mod certificate;
mod comparison;
mod coverage;
mod diff;
mod doors;
mod exploration;
mod file;
mod finding;
mod first_release;
mod gate;
mod grid;
mod html;
mod junit;
mod markdown;
mod merge;
mod redact;
pub mod terminal;
mod timeline;
mod unsettled;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use advice::{Advice, Guide};
pub use baseline::{Baseline, Known, Stale};
pub use certificate::{Certificate, Member, SWEEP_SAMPLE};
pub use comparison::comparison;
pub use coverage::{Coverage, CrashPoints, Share};
pub use diff::Diff;
pub use exploration::{Exploration, STORIES, SavedStory};
pub use file::{BOUNDS, Unchecked, is_always_listed};
pub use finding::Finding;
pub use first_release::{FIRST_RELEASE, first_release};
pub use html::{comparison_html, html};
pub use junit::junit;
pub use markdown::{markdown, markdown_text};
pub use redact::Redactor;
pub use timeline::Timeline;

use crate::cell::Isolation;
use crate::manifest::{Capability, Deadlines, Door};
pub use crate::printable::printable;
use crate::verdict::{Level, Profile, Verdict, Violation};

/// The version of `report.json` that this build writes.
pub const FORMAT: u32 = 1;

/// The result of a run of runcert. Later versions may add keys.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format: u32,
    /// The version of runcert that judged.
    pub runcert_version: String,
    /// The version of runcert that played the scenarios.
    #[serde(default = "first_release")]
    pub played_by: String,
    /// The SHA-256 of the report as runcert lays it out, without this key. It shows an edit, and
    /// is no signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_sha256: Option<String>,
    pub runner: RunnerIdentity,
    /// The contract version that the manifest pins.
    pub contract: u32,
    pub capabilities: BTreeSet<Capability>,
    /// How the runner was driven, outside the suites that have a driver of their own. Reports of
    /// runcert 0.1.0 have none, and are headless.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<Door>,
    pub isolation: Isolation,
    /// What the isolation does not give, and how to get it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation_note: Option<String>,
    /// Of merged shards, the first one's; each scenario's `command` has its own.
    pub seed: u64,
    /// What every deadline and grace period was multiplied by.
    #[serde(deserialize_with = "file::exact_number")]
    pub timeout_scale: f64,
    /// The manifest's, before they were multiplied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadlines: Option<Deadlines>,
    /// The real model that took the script's place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live_model: Option<String>,
    /// Of the baseline's entries, when the run was held to one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_sha256: Option<String>,
    /// The scenarios of the selection that were left to shards which are not in this report.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub missing: BTreeSet<String>,
    /// The number of the signal that cut the run short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interrupted: Option<i32>,
    pub certified: Vec<Profile>,
    /// Where each profile that the run touched stands.
    pub profiles: Vec<Certificate>,
    /// One for each cause of a failure, the worst first.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Of `runcert explore`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploration: Option<Exploration>,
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
    /// Of that program together with its package, modules and dependencies, wherever they lie.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package_sha256: Option<String>,
    pub manifest_sha256: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioReport {
    /// `suite::scenario`.
    pub name: String,
    /// The requirement that the story is there for. Reports of runcert 0.1.0 name none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub duration_ms: u64,
    /// The command that plays this scenario alone.
    pub command: String,
    /// Why it was not played.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// It was skipped because the host lacks a feature.
    pub barred_by_host: bool,
    /// Of a sweep: a file that holds the session, when none that `[state]` covers does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_outside_state: Option<String>,
    /// The runner was never seen at work: it reached no model or provider, and answered no verb.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inert: bool,
    /// The baseline's findings that were to show here, and show nowhere in the report.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Stale>,
    /// The `must` findings that the baseline places here as flaky, and that did not show this time.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unshown: BTreeSet<String>,
    /// The evidence in numbers.
    pub counts: BTreeMap<String, u64>,
    pub results: Vec<RequirementResult>,
    /// Of the worst play, when it was repeated or swept.
    pub timeline: Timeline,
    /// The SHA-256 of each evidence file, by its path in the output folder. A very large report
    /// lists only each `index.json`, which has the others.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<Violation>,
    /// What a pass rests on. Reports of runcert 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<PassWitness>,
    /// Present when the scenario was repeated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    /// Present when the baseline lists it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known: Option<Known>,
}

/// The first thing in the evidence of which a requirement was seen to hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PassWitness {
    /// The kind of the fact, or `file`.
    pub kind: String,
    /// The file, and maybe line, to open, relative to the output folder.
    pub evidence: String,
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
}

impl ScenarioReport {
    pub fn suite(&self) -> &str {
        self.name.split("::").next().unwrap_or_default()
    }

    pub fn result(&self, requirement: &str) -> Option<&RequirementResult> {
        self.results.iter().find(|result| result.requirement == requirement)
    }

    pub fn violations(&self) -> impl Iterator<Item = (&RequirementResult, &Violation)> {
        self.results
            .iter()
            .flat_map(|result| result.violations.iter().map(move |one| (result, one)))
    }

    /// For a play that the timeline does not show.
    pub fn leave_the_timeline(&mut self) {
        let violations = self.results.iter_mut().flat_map(|result| &mut result.violations);
        violations.for_each(|violation| violation.at_ms = None);
    }

    pub fn has_must(&self, verdict: Verdict) -> bool {
        self.results.iter().any(|result| result.level == Level::Must && result.verdict == verdict)
    }

    pub fn subject(&self) -> Option<&RequirementResult> {
        self.result(self.subject.as_ref()?)
    }

    /// The worst verdict of a `must`. It is no pass unless the subject was judged, and where
    /// every result only advises, it is the subject's.
    pub fn verdict(&self) -> Verdict {
        let judged = [Verdict::Fail, Verdict::Inconclusive, Verdict::Pass];
        let of_musts = judged.into_iter().find(|verdict| self.has_must(*verdict));
        match (of_musts, self.subject().map(|subject| subject.verdict)) {
            (Some(Verdict::Pass), Some(Verdict::Fail) | None) => Verdict::Pass,
            (Some(Verdict::Pass) | None, of_subject) => of_subject.unwrap_or(Verdict::Unsupported),
            (Some(problem), _) => problem,
        }
    }

    /// Why nothing or too little was judged, if the verdict is `unsupported`.
    pub fn why_unsupported(&self) -> Option<String> {
        let unjudged = self.subject().filter(|_| self.verdict() == Verdict::Unsupported);
        let reason = |subject: &RequirementResult| {
            Some(format!("{} was not judged: {}", subject.requirement, subject.reason.as_ref()?))
        };
        self.skipped.clone().or_else(|| unjudged.and_then(reason))
    }
}

impl Report {
    pub fn door(&self) -> Door {
        self.driver.unwrap_or_default()
    }

    /// The runner's name, with the driver unless that is the usual one.
    pub fn title(&self) -> String {
        match self.door() {
            Door::Headless => self.runner.name.clone(),
            door => format!("{} ({door})", self.runner.name),
        }
    }

    pub fn scenario(&self, name: &str) -> Option<&ScenarioReport> {
        self.scenarios.iter().find(|scenario| scenario.name == name)
    }

    /// Every result, with its scenario.
    pub fn results(&self) -> impl Iterator<Item = (&ScenarioReport, &RequirementResult)> {
        self.scenarios
            .iter()
            .flat_map(|scenario| scenario.results.iter().map(move |result| (scenario, result)))
    }

    pub fn suites(&self) -> impl Iterator<Item = &[ScenarioReport]> {
        self.scenarios.chunk_by(|a, b| a.suite() == b.suite())
    }
}
