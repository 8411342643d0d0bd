//! What a saved report must satisfy whatever its evidence was. A report that does not was edited.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Guide, Member, Report, RequirementResult, ScenarioReport};
use crate::manifest::CONTRACT;
use crate::verdict::{Level, Requirement, VIOLATIONS_LISTED, Verdict};

/// Far more counts than any scenario has.
const COUNTS_LIMIT: usize = 1000;

/// The first thing that is wrong.
pub(super) type Audited = Result<(), String>;

pub(super) fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Audited {
    if holds { Ok(()) } else { Err(otherwise()) }
}

impl Report {
    /// Holds the report to today's `catalog`, and to that of the release that played it.
    pub fn audit(&self, catalog: &[Member], when_played: &[Member], guide: &Guide) -> Audited {
        require((1..=CONTRACT).contains(&self.contract), || {
            format!("there is no contract {}", self.contract)
        })?;
        let mut named = BTreeSet::new();
        for name in self.scenarios.iter().map(|scenario| &scenario.name).chain(&self.missing) {
            require(member(catalog, name).is_some(), || format!("there is no scenario {name}"))?;
            require(named.insert(name), || format!("it lists {name} twice"))?;
        }
        for scenario in &self.scenarios {
            let known = member(catalog, &scenario.name).expect("each name was looked up above");
            let due =
                member(when_played, &scenario.name).map_or(&[][..], |then| &then.requirements);
            self.audit_scenario(scenario, known, due)
                .map_err(|problem| format!("in {}, {problem}", scenario.name))?;
        }
        let mut digests = self.scenarios.iter().flat_map(|one| &one.evidence).chain(&self.evidence);
        require(digests.all(|(_, digest)| digest.len() == 64), || {
            "it lists evidence without a digest".into()
        })?;
        let has_its_findings = match self.was_judged_by_first_release() {
            true => self.findings.is_empty(),
            false => self.findings == self.findings_due(guide),
        };
        require(has_its_findings, || "its findings do not follow from its violations".into())?;
        let follows = match self.was_judged_by_first_release() {
            true => self.has_certificates_of_first_release(when_played),
            false => {
                self.candidates(catalog).map(|one| one.certificate()).eq(self.profiles.clone())
            }
        };
        require(follows && self.certified == self.earned(), || {
            "its certificates do not follow from its scenarios, results and terms".into()
        })
    }

    fn audit_scenario(
        &self,
        scenario: &ScenarioReport,
        known: &Member,
        due: &[&Requirement],
    ) -> Audited {
        let mut judged = BTreeSet::new();
        for result in &scenario.results {
            let id = result.requirement.as_str();
            let requirement = known.requirements.iter().find(|known| known.id == id);
            let requirement = requirement.ok_or_else(|| format!("nothing judges {id}"))?;
            require(judged.insert(id), || format!("{id} is listed twice"))?;
            self.audit_result(result, requirement, known.level_of(requirement, self.contract))
                .map_err(|problem| format!("{id} {problem}"))?;
        }
        let has_its_subject = match &scenario.subject {
            Some(subject) => known.requirements.first().is_some_and(|first| first.id == subject),
            None => self.was_played_by_first_release(),
        };
        require(has_its_subject, || "the subject is not that of the catalog".into())?;
        if let Some(dropped) = due.iter().find(|due| !judged.contains(due.id)) {
            return Err(format!("the result of {} is missing", dropped.id));
        }
        require(
            scenario.timeline.is_within_limits() && scenario.counts.len() <= COUNTS_LIMIT,
            || "the timeline or the counts are longer than runcert makes them".into(),
        )?;
        let adds_up = scenario.crash_points().is_none_or(|points| {
            points.reached.saturating_add(points.missed) <= points.tried
                && points.tried <= points.found
                && (points.failed == 0 || scenario.verdict() == Verdict::Fail)
        });
        require(adds_up, || "the crash points do not add up".into())
    }

    fn audit_result(
        &self,
        result: &RequirementResult,
        requirement: &Requirement,
        due: Level,
    ) -> Audited {
        let RequirementResult { level, profile, verdict, reason, violations, rate, known, .. } =
            result;
        require(*level == due, || format!("is a `{due}`, not a `{level}`"))?;
        require(*profile == requirement.profile, || format!("is not of the profile {profile}"))?;
        require(
            result.sentence == requirement.sentence || self.was_judged_by_first_release(),
            || "has another sentence in the catalog".into(),
        )?;
        let has_grounds = match verdict {
            Verdict::Pass => violations.is_empty() && reason.is_none(),
            Verdict::Fail => (1..=VIOLATIONS_LISTED).contains(&violations.len()),
            Verdict::Unsupported | Verdict::Inconclusive => {
                violations.is_empty() && reason.is_some()
            }
        };
        let fits_rate = rate.is_none_or(|rate| match verdict {
            Verdict::Pass => rate.passed == rate.of,
            _ => rate.passed < rate.of,
        });
        require(has_grounds && fits_rate, || {
            format!("has the verdict `{verdict}`, which its violations, reason or rate contradict")
        })?;
        let is_listed = known.as_ref().is_none_or(|known| {
            self.baseline_sha256.is_some() && known.verdict >= Verdict::Inconclusive
        });
        let is_excused = violations.iter().any(|violation| violation.known.is_some());
        let is_listed = is_listed && (self.baseline_sha256.is_some() || !is_excused);
        require(is_listed, || "is marked `known` in a way that no baseline gives".into())
    }

    /// The path of the first key in which `other` says something else.
    pub fn first_difference(&self, other: &Self) -> Option<String> {
        // The digest differs whenever anything does, and so says the least.
        let plain = |report: &Self| {
            let unsealed = Self { content_sha256: None, ..report.clone() };
            serde_json::to_value(unsealed).expect("a report is plain data")
        };
        difference(&plain(self), &plain(other))
    }
}

fn member<'a>(catalog: &'a [Member], name: &str) -> Option<&'a Member> {
    catalog.iter().find(|member| member.name == name)
}

fn difference(one: &Value, other: &Value) -> Option<String> {
    match (one, other) {
        (Value::Object(own), Value::Object(theirs)) => own
            .keys()
            .chain(theirs.keys().filter(|key| !own.contains_key(*key)))
            .find_map(|key| Some(format!(".{key}{}", difference(&one[key], &other[key])?))),
        (Value::Array(own), Value::Array(theirs)) => (0..own.len().max(theirs.len()))
            .find_map(|at| Some(format!("[{at}]{}", difference(&one[at], &other[at])?))),
        _ => (one != other).then(String::new),
    }
}
