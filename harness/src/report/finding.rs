//! A run's failures, gathered by their causes.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Guide, Report, RequirementResult, SavedStory, ScenarioReport};
use crate::project::API_KEY;
use crate::verdict::{Diagnosis, Level, Verdict, Violation};

/// One cause, however many scenarios and requirements show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The same on another day, seed and machine.
    pub id: String,
    /// `must` if it breaks one.
    pub level: Level,
    /// What happened.
    pub summary: String,
    /// Its kind, which findings of other runners can share.
    pub kind: String,
    pub why: String,
    /// What runners usually do about it.
    pub fix: String,
    /// The secrets, files or endings that it strikes.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub about: BTreeSet<String>,
    pub requirements: BTreeSet<String>,
    pub scenarios: Vec<String>,
    /// The shortest command that repeats it.
    pub command: String,
    /// Of one that an exploration found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<SavedStory>,
    /// The baseline's reason, if it excuses all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
}

/// One violation, with where it stands.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub scenario: &'a ScenarioReport,
    pub result: &'a RequirementResult,
    pub violation: &'a Violation,
}

impl Sighting<'_> {
    /// A report of the first release names no cause, so there the requirement stands for one.
    pub fn cause(&self) -> Diagnosis {
        self.violation.cause.clone().unwrap_or_else(|| Diagnosis {
            finding: format!("requirement/{}", self.result.requirement),
            summary: format!("`{}` fails", self.result.requirement),
            about: None,
        })
    }

    pub fn is_flaky(&self) -> bool {
        self.result.rate.is_some_and(|rate| rate.passed > 0)
    }
}

/// The one to show and to repeat: it decides the gate, comes every time, and is soon played.
pub(super) fn example<'a>(sightings: &[Sighting<'a>]) -> Sighting<'a> {
    let best = sightings.iter().min_by_key(|one| {
        let Sighting { scenario, result, violation } = one;
        let weight = (result.level, violation.known.is_some(), one.is_flaky());
        let is_by_the_way = scenario.subject.as_ref() != Some(&result.requirement);
        (weight, is_by_the_way, scenario.duration_ms)
    });
    *best.expect("a finding has a violation")
}

impl Report {
    /// By the ids of their findings.
    pub(super) fn sightings(&self) -> BTreeMap<String, Vec<Sighting<'_>>> {
        let mut all: BTreeMap<String, Vec<Sighting>> = BTreeMap::new();
        for scenario in &self.scenarios {
            for (result, violation) in scenario.violations() {
                let sighting = Sighting { scenario, result, violation };
                all.entry(sighting.cause().finding).or_default().push(sighting);
            }
        }
        all
    }

    /// Each finding with its example.
    pub(super) fn examples<'a>(&'a self) -> Vec<(&'a Finding, Sighting<'a>)> {
        let sightings = self.sightings();
        let with_example = |finding: &'a Finding| {
            let Finding { id, summary, .. } = finding;
            let (own, best) = sightings.get(id).map(|own| (own, example(own)))?;
            // Of several files or secrets in that result, the one that the headline names.
            let is_named = |one: &&Sighting| {
                ptr::eq(one.result, best.result) && one.cause().summary == *summary
            };
            Some((finding, own.iter().find(is_named).copied().unwrap_or(best)))
        };
        self.findings.iter().filter_map(with_example).collect()
    }

    /// Works out `findings`, and which of the baseline's are stale after all.
    pub fn name_findings(&mut self, guide: &Guide) {
        self.findings = self.findings_due(guide);
        let Self { findings, scenarios, .. } = self;
        for scenario in scenarios {
            scenario.stale.retain(|stale| findings.iter().all(|one| one.id != stale.finding));
        }
    }

    pub(super) fn findings_due(&self, guide: &Guide) -> Vec<Finding> {
        let all = self.sightings().into_iter();
        let story = |id: &str| self.exploration.as_ref()?.story_of(id).cloned();
        let mut findings = Vec::from_iter(
            all.map(|(id, own)| Finding { story: story(&id), ..Finding::of(id, &own, guide) }),
        );
        findings.sort_by_key(|finding| (finding.level, guide.rank(&finding.kind)));
        findings
    }

    /// Whether this run judged something of where these were seen in another.
    pub(super) fn has_tried(&self, sightings: &[Sighting]) -> bool {
        sightings
            .iter()
            .any(|one| matches!(self.verdict_at(one), Some(Verdict::Pass | Verdict::Fail)))
    }

    /// This run's verdict where another run showed a finding, if its runner was at work there.
    pub(super) fn verdict_at(&self, elsewhere: &Sighting) -> Option<Verdict> {
        let own = self.scenario(&elsewhere.scenario.name).filter(|own| !own.inert)?;
        Some(own.result(&elsewhere.result.requirement)?.verdict)
    }

    /// Whether each failure names its cause, as those in a report of the first release do not.
    pub fn names_causes(&self) -> bool {
        let mut violations = self.scenarios.iter().flat_map(ScenarioReport::violations);
        violations.all(|(_, violation)| violation.cause.is_some())
    }
}

impl Finding {
    fn of(id: String, sightings: &[Sighting], guide: &Guide) -> Self {
        let Sighting { scenario, result, violation } = example(sightings);
        let weighty = sightings.iter().filter(|one| one.result.level == result.level);
        let telling = weighty.clone().map(|one| (one.violation.known.is_some(), one.cause()));
        // A draft's name is longer than that of the file which it becomes.
        let telling = telling.min_by_key(|(is_known, Diagnosis { about, summary, .. })| {
            let is_lesser = about.as_deref() != Some(API_KEY);
            let is_another = *about != violation.cause.as_ref().and_then(|it| it.about.clone());
            (
                *is_known,
                is_lesser,
                is_another,
                summary.contains("*`"),
                summary.len(),
                summary.clone(),
            )
        });
        let first =
            weighty.map(|one| &one.result.requirement).next().unwrap_or(&result.requirement);
        let advice = guide.on_finding(&id).or_else(|| guide.on_requirement(first));
        let [kind, why, fix] = advice
            .map_or_else(Default::default, |it| [&it.title, &it.why, &it.fix].map(Clone::clone));
        let mut scenarios = Vec::from_iter(sightings.iter().map(|one| one.scenario.name.clone()));
        scenarios.dedup();
        Self {
            id,
            level: result.level,
            summary: telling.map(|(_, cause)| cause.summary).unwrap_or_default(),
            kind,
            why,
            fix,
            about: sightings.iter().filter_map(|one| one.cause().about).collect(),
            requirements: sightings.iter().map(|one| one.result.requirement.clone()).collect(),
            scenarios,
            command: violation.command.clone().unwrap_or_else(|| scenario.command.clone()),
            story: None,
            // A report of the first release marks only the result.
            known: violation.known.clone().or_else(|| Some(result.excuse()?.reason.clone())),
        }
    }
}
