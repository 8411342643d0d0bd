//! What every form of the report says, so that they all say the same.

use std::fmt::Display;

use super::{Rate, Report, RequirementResult, ScenarioReport};
use crate::verdict::Verdict;

/// More violations of one requirement than this are left to `report.json`.
pub(super) const VIOLATIONS_SHOWN: usize = 4;

pub(super) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

/// Such as `1 result is` or `2 results are`.
pub(super) fn count_of(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// Such as `12 pass, 1 fail`.
pub(super) fn tally(verdicts: impl Iterator<Item = Verdict> + Clone) -> String {
    let order = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive, Verdict::Unsupported];
    let counts =
        order.map(|verdict| (verdicts.clone().filter(|own| *own == verdict).count(), verdict));
    list(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, verdict)| format!("{count} {verdict}")),
    )
}

pub(super) fn tally_results(scenarios: &[ScenarioReport]) -> String {
    tally(scenarios.iter().flat_map(|scenario| &scenario.results).map(|result| result.verdict))
}

pub(super) fn tally_scenarios(scenarios: &[ScenarioReport]) -> String {
    tally(scenarios.iter().map(ScenarioReport::verdict))
}

impl RequirementResult {
    /// It went wrong, or its entry in the baseline did.
    pub(super) fn needs_attention(&self) -> bool {
        self.is_problem() || self.is_stale()
    }

    pub(super) fn headline(&self) -> String {
        format!("{} ({}): {}", self.requirement, self.level, self.sentence)
    }

    /// The verdict, as the baseline colours it.
    pub(super) fn label(&self) -> String {
        match self.excuse() {
            _ if self.is_stale() => "stale".to_owned(),
            Some(_) => format!("known {}", self.verdict),
            None => self.verdict.to_string(),
        }
    }

    /// Why it did not pass, in one line.
    pub(super) fn cause(&self) -> String {
        match self.violations.first() {
            Some(first) => format!("expected {}; observed {}", first.expected, first.observed),
            None => self.reason.clone().unwrap_or_else(|| self.verdict.to_string()),
        }
    }

    /// The grounds of the verdict, each under its heading.
    pub(super) fn details(&self) -> Vec<(&'static str, String)> {
        let mut details = Vec::new();
        for violation in self.violations.iter().take(VIOLATIONS_SHOWN) {
            details.push(("expected", violation.expected.clone()));
            details.push(("observed", violation.observed.clone()));
            details.push(("evidence", violation.evidence.clone()));
            details.extend(violation.command.clone().map(|command| ("repeat the point", command)));
        }
        if let more @ 1.. = self.violations.len().saturating_sub(VIOLATIONS_SHOWN) {
            let more = count_of(more, "further violation is", "further violations are");
            details.push(("more", format!("{more} in report.json")));
        }
        details.extend(self.reason.clone().map(|reason| ("reason", reason)));
        details
            .extend(self.rate.map(|Rate { passed, of }| ("passed", format!("{passed} of {of}"))));
        details.extend(self.known.as_ref().map(|known| {
            let flaky = if known.flaky { ", flaky" } else { "" };
            ("baseline", format!("{}{flaky}: {}", known.verdict, known.reason))
        }));
        details
    }
}

impl Report {
    /// What was judged, and under which terms.
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        vec![
            ("runner", self.runner.name.clone()),
            ("version", self.runner.version.clone()),
            ("certified", list(&self.certified)),
            ("capabilities", list(&self.capabilities)),
            ("isolation", self.isolation.to_string()),
            ("contract", self.contract.to_string()),
            ("seed", self.seed.to_string()),
            ("binary SHA-256", self.runner.binary_sha256.clone()),
            ("package SHA-256", self.runner.package_sha256.clone().unwrap_or("unknown".into())),
            ("manifest SHA-256", self.runner.manifest_sha256.clone()),
            ("runcert", self.runcert_version.clone()),
        ]
    }

    /// What a reader must know before trusting the verdicts.
    pub(super) fn notes(&self) -> Vec<String> {
        let count = |wanted: fn(&RequirementResult) -> bool| {
            self.results().filter(|(_, result)| wanted(result)).count()
        };
        let baseline = self.baseline_sha256.as_ref().map(|_| {
            let known = count(|result| result.excuse().is_some());
            let new = count(|result| result.is_problem() && result.gate() != Verdict::Pass);
            let stale = count(RequirementResult::is_stale);
            let aside =
                if self.judged_nothing() { "; it excuses no run that judged nothing" } else { "" };
            format!("against the baseline: {known} known, {new} new, {stale} stale{aside}")
        });
        let (scale, missing) = (self.timeout_scale, self.missing.len());
        let some = list(self.missing.iter().take(3)) + if missing > 3 { ", ..." } else { "" };
        let elsewhere =
            count_of(missing, "scenario is in another shard", "scenarios are in other shards");
        let unswept = self.scenarios.iter().find_map(|one| one.session_outside_state.as_ref());
        let notes = [
            self.isolation_note.clone(),
            self.live_model.as_ref().map(|name| format!("the live model {name} played")),
            (scale != 1.0).then(|| format!("every deadline was multiplied by {scale}")),
            unswept
                .map(|file| format!("the session is saved in {file}, which `[state]` leaves out")),
            self.interrupted.map(|_| "the run was interrupted, so this report is partial".into()),
            (missing > 0).then(|| format!("{elsewhere}: {some}")),
            baseline,
        ];
        notes.into_iter().flatten().collect()
    }
}
