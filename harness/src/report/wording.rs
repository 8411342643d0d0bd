//! What every form of the report says, so that they all say the same.

use std::fmt::Display;
use std::path::Path;

use super::finding::Sighting;
use super::{Certificate, Finding, Rate, Report, RequirementResult, ScenarioReport, printable};
use crate::verdict::{Level, Profile, Verdict};

/// Texts, each under its heading.
pub(super) type Details = Vec<(&'static str, String)>;

/// More violations of one requirement than this are left to `report.json`.
pub(super) const VIOLATIONS_SHOWN: usize = 4;

pub(super) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

/// Whether a detail is runcert's own prose, and not something that was seen.
pub(super) fn is_advice(heading: &str) -> bool {
    matches!(heading, "why" | "fix")
}

/// The pieces of a text, each with whether it stood between backticks.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let are_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let pieces = text.split(move |letter| are_paired && letter == '`');
    [false, true].into_iter().cycle().zip(pieces)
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

/// Such as `must: 12 pass, 1 fail; should: 3 pass; 2 unsupported`.
pub(super) fn tally_results(scenarios: &[ScenarioReport]) -> String {
    let results = scenarios.iter().flat_map(|scenario| &scenario.results);
    let judged = results.clone().filter(|result| result.verdict != Verdict::Unsupported);
    let of_level = |level| {
        let own = judged.clone().filter(move |one| one.level == level).map(|one| one.verdict);
        own.clone().next().map(|_| format!("{level}: {}", tally(own)))
    };
    let unsupported = results.clone().count() - judged.clone().count();
    let unsupported = (unsupported > 0).then(|| format!("{unsupported} unsupported"));
    let parts = [of_level(Level::Must), of_level(Level::Should), unsupported];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// Such as `4 pass, 1 fail; 2 unsupported`. One in which only advice went unheeded is counted apart.
pub(super) fn tally_scenarios(scenarios: &[ScenarioReport]) -> String {
    let only_advises =
        |one: &&ScenarioReport| one.verdict() == Verdict::Fail && !one.has_must(Verdict::Fail);
    let verdicts = scenarios.iter().filter(|one| !only_advises(one)).map(ScenarioReport::verdict);
    let judged = verdicts.clone().filter(|verdict| *verdict != Verdict::Unsupported);
    let apart = [
        (scenarios.iter().filter(only_advises).count(), "with a failed `should`"),
        (verdicts.count() - judged.clone().count(), "unsupported"),
    ];
    let apart =
        apart.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    let judged = judged.clone().next().map(|_| tally(judged));
    judged.into_iter().chain(apart).collect::<Vec<_>>().join("; ")
}

/// The one heading whose text has several lines.
pub(super) const SCREEN: &str = "screen";

impl Finding {
    /// Its level, or that the baseline excuses it.
    pub(super) fn label(&self) -> String {
        if self.known.is_some() { format!("known {}", self.level) } else { self.level.to_string() }
    }

    /// `folder` is where the evidence lies.
    pub(super) fn details(&self, example: Sighting, folder: &Path) -> Details {
        let Sighting { scenario, result, violation } = example;
        let others = match self.scenarios.len() - 1 {
            0 => String::new(),
            more => format!(", and {}", count_of(more, "more scenario", "more scenarios")),
        };
        let details = [
            ("why", Some(self.why.clone())),
            ("fix", Some(self.fix.clone())),
            ("expected", Some(violation.expected.clone())),
            ("observed", Some(violation.observed.clone())),
            (SCREEN, result.screen()),
            ("strikes", (self.about.len() > 1).then(|| list(&self.about))),
            ("breaks", Some(list(&self.requirements))),
            ("in", Some(format!("{}{}{others}", scenario.name, result.rate_in_brackets()))),
            ("evidence", Some(printable(&folder.join(&violation.evidence).to_string_lossy()))),
            ("story", self.story.as_ref().map(|it| format!("{}: {}", it.file, it.standing()))),
            ("baseline", self.known.clone()),
            ("id", Some(self.id.clone())),
            ("repeat", Some(self.command.clone())),
        ];
        details.into_iter().filter_map(|(what, text)| Some((what, text?))).collect()
    }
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

    /// Each row behind a bar, so that none can pass for a line of runcert's.
    fn screen(&self) -> Option<String> {
        let rows = self.violations.iter().map(|one| &one.screen).find(|rows| !rows.is_empty())?;
        Some(Vec::from_iter(rows.iter().map(|row| format!("| {row}"))).join("\n"))
    }

    pub(super) fn rate_in_brackets(&self) -> String {
        self.rate
            .map(|Rate { passed, of }| format!(" (passed {passed} of {of})"))
            .unwrap_or_default()
    }

    /// The grounds of the verdict, each under its heading.
    pub(super) fn details(&self) -> Details {
        let mut details = Vec::new();
        for violation in self.violations.iter().take(VIOLATIONS_SHOWN) {
            details.extend(violation.cause.as_ref().map(|cause| ("cause", cause.summary.clone())));
            details.push(("expected", violation.expected.clone()));
            details.push(("observed", violation.observed.clone()));
            details.push(("evidence", violation.evidence.clone()));
            details.extend(violation.command.clone().map(|command| ("repeat the point", command)));
        }
        if let more @ 1.. = self.violations.len().saturating_sub(VIOLATIONS_SHOWN) {
            let more = count_of(more, "further violation is", "further violations are");
            details.push(("more", format!("{more} in report.json")));
        }
        details.extend(self.screen().map(|screen| (SCREEN, screen)));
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
    /// Such as `2 findings break a `must`, and 1 a `should``.
    pub(super) fn headline(&self) -> String {
        let count = |level| self.findings.iter().filter(|one| one.level == level).count();
        let breaks = |count, level| {
            format!("{} a `{level}`", count_of(count, "finding breaks", "findings break"))
        };
        match [Level::Must, Level::Should].map(count) {
            [0, 0] => "No findings".to_owned(),
            [0, shoulds] => breaks(shoulds, Level::Should),
            [musts, 0] => breaks(musts, Level::Must),
            [musts, shoulds] => format!("{}, and {shoulds} a `should`", breaks(musts, Level::Must)),
        }
    }

    /// Those of the profiles that the manifest sets out to earn.
    pub(super) fn claims(&self) -> impl Iterator<Item = &Certificate> {
        let is_claimed = |profile: Profile| self.capabilities.contains(&profile.claimed_by());
        self.profiles.iter().filter(move |certificate| is_claimed(certificate.profile))
    }

    /// The suites of which something was played.
    pub(super) fn played_suites(&self) -> impl Iterator<Item = &[ScenarioReport]> {
        self.suites().filter(|suite| suite.iter().any(|scenario| scenario.skipped.is_none()))
    }

    /// What was judged, and under which terms.
    pub(super) fn facts(&self) -> Details {
        vec![
            ("runner", self.runner.name.clone()),
            ("version", self.runner.version.clone()),
            ("certified", list(&self.certified)),
            ("capabilities", list(&self.capabilities)),
            ("driver", self.door().to_string()),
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
            let known = self.findings.iter().filter(|finding| finding.known.is_some()).count()
                + count(|result| {
                    result.verdict == Verdict::Inconclusive && result.excuse().is_some()
                });
            let is_new =
                |finding: &&Finding| finding.known.is_none() && finding.level == Level::Must;
            let new = self.findings.iter().filter(is_new).count()
                + count(|result| result.gate() == Verdict::Inconclusive);
            let stale = count(RequirementResult::is_stale)
                + self.scenarios.iter().map(|scenario| scenario.stale.len()).sum::<usize>();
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
            self.exploration.as_ref().map(super::Exploration::summary),
            self.isolation_note.clone(),
            (!self.door().is_headless()).then(|| format!("the `{}` driver played", self.door())),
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
