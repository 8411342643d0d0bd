//! The stored reports of runcert 0.1.0. They carry no digest of their own, and today's runcert may
//! word or judge their evidence otherwise, so they are held to what that release wrote twice.

use super::audit::{Audited, require};
use super::wording::list;
use super::{Member, Report};
use crate::verdict::Verdict;

pub const FIRST_RELEASE: &str = "0.1.0";

/// For a record that names no release.
pub fn first_release() -> String {
    FIRST_RELEASE.to_owned()
}

impl Report {
    pub fn was_played_by_first_release(&self) -> bool {
        self.played_by == FIRST_RELEASE
    }

    pub fn was_judged_by_first_release(&self) -> bool {
        self.runcert_version == FIRST_RELEASE
    }

    /// That release counted the same shortfalls, and knew no other obstacle but a capability.
    pub(super) fn has_certificates_of_first_release(&self, catalog: &[Member]) -> bool {
        let is_of_its_time = self.was_played_by_first_release()
            && self.content_sha256.is_none()
            && self.runner.package_sha256.is_none()
            && self.profiles.iter().all(|saved| saved.coverage.is_none());
        let candidates: Vec<_> = self.candidates(catalog).collect();
        let mut pairs = candidates.iter().zip(&self.profiles);
        is_of_its_time
            && candidates.len() == self.profiles.len()
            && pairs.all(|(due, saved)| {
                let lacks_a_capability = due.undeclared().is_some()
                    && matches!(&saved.obstacles[..], [one] if one.starts_with("the manifest"));
                (saved.profile, saved.unsupported) == (due.profile, due.unsupported())
                    && (lacks_a_capability || gist(&saved.obstacles) == gist(&due.shortfalls()))
            })
    }

    /// Holds the report to the `summary.md` that the first release wrote with it.
    pub fn agrees_with_first_summary(&self, summary: &str) -> Audited {
        let says = |line: String| {
            require(summary.lines().any(|own| own.starts_with(&line)), || {
                format!("the summary.md beside it does not say `{line}`")
            })
        };
        for suite in self.suites() {
            let scenarios = tally(suite.iter().map(|scenario| scenario.verdict()).collect());
            let results = suite.iter().flat_map(|scenario| &scenario.results);
            let results = tally(results.map(|result| result.verdict).collect());
            says(format!("| {} | {scenarios} | {results} |", suite[0].suite()))?;
        }
        says(format!("Certified: **{}**", list(&self.certified)))?;
        says(format!("- isolation: `{}`", self.isolation))?;
        let rows = summary.lines().filter(|line| line.starts_with("| ")).count();
        require(rows == 1 + self.suites().count(), || {
            "the summary.md beside it lists other suites".into()
        })?;
        let known = self.results().filter(|(_, result)| result.excuse().is_some()).count();
        let notes = [
            ("against the baseline: ", self.baseline_sha256.as_ref().map(|_| format!("{known} "))),
            ("every deadline was multiplied by ", (self.timeout_scale != 1.0).then(String::new)),
        ];
        notes.into_iter().try_for_each(|(note, rest)| match rest {
            Some(rest) => says(format!("- Note: {note}{rest}")),
            None => require(says(format!("- Note: {note}")).is_err(), || {
                format!("only the summary.md beside it says `{note}...`")
            }),
        })
    }

    /// Holds the report to what its evidence says apart from any judging, and counts the verdicts
    /// that are others `today`.
    pub fn agrees_apart_from_verdicts(&self, today: &Self) -> Result<usize, String> {
        let terms = |report: &Self| {
            let mut terms = Self {
                runcert_version: first_release(),
                deadlines: None,
                driver: None,
                isolation_note: None,
                baseline_sha256: report.baseline_sha256.as_ref().map(|_| String::new()),
                certified: Vec::new(),
                profiles: Vec::new(),
                findings: Vec::new(),
                ..report.clone()
            };
            terms.scenarios.clear();
            terms
        };
        if let Some(key) = terms(self).first_difference(&terms(today)) {
            return Err(format!("`{key}` is not what the evidence gives"));
        }
        let mut corrected = 0;
        for (scenario, result) in self.results() {
            let now = today.scenario(&scenario.name);
            let Some(now) = now.and_then(|now| now.result(&result.requirement)) else { continue };
            // That release let a baseline excuse a run that judged nothing.
            require(now.known == result.known || today.judged_nothing(), || {
                format!("`known` of {} is not what the run's baseline gives", result.requirement)
            })?;
            corrected += usize::from(now.verdict != result.verdict);
        }
        Ok(corrected)
    }
}

/// The first and the last word of each obstacle: how many, and what became of them.
fn gist(obstacles: &[String]) -> Vec<[Option<&str>; 2]> {
    obstacles.iter().map(|one| [one.split(' ').next(), one.rsplit(' ').next()]).collect()
}

/// As that release worded it, whatever today's wording is.
fn tally(verdicts: Vec<Verdict>) -> String {
    let order = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive, Verdict::Unsupported];
    list(order.into_iter().filter_map(|verdict| {
        let count = verdicts.iter().filter(|own| **own == verdict).count();
        (count > 0).then(|| format!("{count} {verdict}"))
    }))
}
