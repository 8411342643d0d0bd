//! When a profile is certified.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::wording::{count_of, list};
use super::{Coverage, CrashPoints, Report, RequirementResult, ScenarioReport, Share};
use crate::cell::Isolation;
use crate::manifest::{Capability, undeclared};
use crate::verdict::{Level, Profile, Requirement, Verdict};

/// How many crash points a sweep tries by default, and must reach for a certificate.
pub const SWEEP_SAMPLE: u64 = 8;
/// A runner that is waited for longer than this at one step may as well have hung.
const LONGEST_WAIT_S: u32 = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Certificate {
    pub profile: Profile,
    /// How many of the profile's results are `unsupported`.
    pub unsupported: usize,
    /// Why the profile is not certified; empty when it is.
    pub obstacles: Vec<String>,
    /// Absent from the reports of runcert 0.1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
}

/// A scenario of the catalog, as far as reports care.
pub struct Member {
    pub name: String,
    pub needs: &'static [Capability],
    pub profiles: Vec<Profile>,
    pub swept: bool,
    /// The contract version that brought it in.
    pub since: u32,
    /// Its subject comes first.
    pub requirements: Vec<&'static Requirement>,
}

impl Member {
    /// What is newer than the contract that a manifest pins only advises.
    pub fn level_of(&self, requirement: &Requirement, contract: u32) -> Level {
        if self.since.max(requirement.since) > contract { Level::Should } else { requirement.level }
    }
}

impl Certificate {
    pub(super) fn standing(&self) -> String {
        match (self.obstacles.join("; ").as_str(), &self.coverage) {
            ("", Some(coverage)) => format!("certified, on {coverage}"),
            ("", None) => "certified".to_owned(),
            (obstacles, _) => format!("not certified: {obstacles}"),
        }
    }
}

/// A report, as far as it bears on one profile.
pub(super) struct Candidate<'a> {
    pub report: &'a Report,
    pub profile: Profile,
    pub members: Vec<&'a Member>,
}

impl Report {
    /// Works out `profiles` and `certified` against the whole catalog, not just what was run.
    pub fn certify(&mut self, catalog: &[Member]) {
        self.profiles = self.candidates(catalog).map(|one| one.certificate()).collect();
        self.certified = self.earned();
    }

    pub(super) fn earned(&self) -> Vec<Profile> {
        let earned = self.profiles.iter().filter(|certificate| certificate.obstacles.is_empty());
        earned.map(|certificate| certificate.profile).collect()
    }

    /// One for each profile that the run touched.
    pub(super) fn candidates<'a>(
        &'a self,
        catalog: &'a [Member],
    ) -> impl Iterator<Item = Candidate<'a>> {
        let binding = move || catalog.iter().filter(|member| member.since <= self.contract);
        let ran = binding().filter(|member| self.scenario(&member.name).is_some());
        let touched: BTreeSet<Profile> = ran.flat_map(|member| member.profiles.clone()).collect();
        touched.into_iter().map(move |profile| {
            let members = binding().filter(|member| member.profiles.contains(&profile));
            Candidate { report: self, profile, members: members.collect() }
        })
    }

    /// The terms of the run that ask less of a runner than the contract does.
    pub(super) fn weakened_terms(&self) -> Vec<String> {
        let scale = self.timeout_scale;
        // A scale below 1 cuts short the watch for what a runner must leave undone.
        let scaled = (scale != 1.0)
            .then(|| format!("--timeout-scale {scale} changed the contract's grace periods"));
        let live = self.live_model.as_ref().map(|_| "a live model played, not the script".into());
        let unconfined = match self.isolation {
            Isolation::Unconfined => Some("the runner was unconfined"),
            Isolation::Subreaper if self.was_played_by_first_release() => {
                Some("the `subreaper` cell of runcert 0.1.0 left the runner unconfined")
            }
            Isolation::Subreaper | Isolation::Namespaces => None,
        };
        let waits = self.deadlines.iter();
        let waits = waits.flat_map(|own| [("launch_s", own.launch_s), ("step_s", own.step_s)]);
        let stretched = waits.filter(|(_, seconds)| *seconds > LONGEST_WAIT_S).map(|(key, s)| {
            format!("`deadlines.{key}` is {s}, and a certificate allows {LONGEST_WAIT_S}")
        });
        [scaled, live, unconfined.map(str::to_owned)]
            .into_iter()
            .flatten()
            .chain(stretched)
            .collect()
    }
}

impl<'a> Candidate<'a> {
    pub(super) fn certificate(&self) -> Certificate {
        let mut obstacles = match self.undeclared() {
            Some(undeclared) => vec![undeclared],
            None => {
                [self.shortfalls(), self.unshown(), self.unasked(), self.weak_sweeps()].concat()
            }
        };
        obstacles.extend(self.report.weakened_terms());
        let (profile, unsupported) = (self.profile, self.unsupported());
        Certificate { profile, unsupported, obstacles, coverage: Some(self.coverage()) }
    }

    fn coverage(&self) -> Coverage {
        let report = self.report;
        let judged = self.played().filter(|(_, one)| one.verdict() != Verdict::Unsupported).count();
        let unsupported =
            self.members.iter().filter(|member| match report.scenario(&member.name) {
                Some(played) => played.verdict() == Verdict::Unsupported,
                // Under `cargo test`, such a scenario leaves no report.
                None => !member.needs.iter().all(|need| report.capabilities.contains(need)),
            });
        let (results, unjudged) = (self.results().count(), self.unsupported());
        let sweeps = self.played().filter_map(|(_, scenario)| scenario.crash_points());
        Coverage {
            scenarios: Share { judged, unsupported: unsupported.count(), of: self.members.len() },
            results: Share { judged: results - unjudged, unsupported: unjudged, of: results },
            crash_points: sweeps.reduce(CrashPoints::plus),
            isolation: report.isolation,
            contract: report.contract,
            capabilities: report.capabilities.clone(),
        }
    }

    pub(super) fn undeclared(&self) -> Option<String> {
        undeclared(self.profile.mandatory(), &self.report.capabilities)
    }

    pub(super) fn played(&self) -> impl Iterator<Item = (&'a Member, &'a ScenarioReport)> {
        self.members
            .iter()
            .filter_map(|member| Some((*member, self.report.scenario(&member.name)?)))
    }

    /// The results of the profile's own requirements, in whichever scenario.
    pub(super) fn results(&self) -> impl Iterator<Item = &'a RequirementResult> {
        let all = self.report.results().map(|(_, result)| result);
        all.filter(|result| result.profile == self.profile)
    }

    /// What `core` asks in every scenario is asked in a profile's own scenarios too.
    fn musts(&self) -> impl Iterator<Item = &'a RequirementResult> {
        let of_core = self.played().flat_map(|(_, scenario)| &scenario.results);
        let of_core =
            of_core.filter(|one| one.profile == Profile::Core && self.profile != Profile::Core);
        self.results().chain(of_core).filter(|one| one.level == Level::Must)
    }

    pub(super) fn unsupported(&self) -> usize {
        self.results().filter(|result| result.verdict == Verdict::Unsupported).count()
    }

    /// What did not pass or was not played. Stored reports are held to the first and last words.
    pub(super) fn shortfalls(&self) -> Vec<String> {
        let report = self.report;
        let not_run = self.members.iter().filter(|member| {
            member.needs.iter().all(|need| report.capabilities.contains(need))
                && report.scenario(&member.name).is_none()
        });
        let barred = self.played().filter(|(_, scenario)| scenario.barred_by_host);
        let musts = |verdict| self.musts().filter(|one| one.verdict == verdict).count();
        let (one, several) = ("of its scenarios was", "of its scenarios were");
        let left = "left to shards that are missing";
        let counts = [
            (musts(Verdict::Fail), "`must` result", "`must` results", "failed"),
            (
                musts(Verdict::Inconclusive),
                "`must` result is",
                "`must` results are",
                "inconclusive",
            ),
            (not_run.count(), one, several, "not run"),
            (barred.count(), one, several, "barred by the host"),
            (report.missing.len(), "scenario was", "scenarios were", left),
        ];
        let told = counts
            .into_iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, one, several, what)| format!("{} {what}", count_of(count, one, several)));
        told.chain(report.interrupted.map(|_| "the run was interrupted".to_owned())).collect()
    }

    /// A race that is known of is still there on a day when it does not show.
    fn unshown(&self) -> Vec<String> {
        let findings = self.played().flat_map(|(_, scenario)| &scenario.unshown);
        let by_name = self.musts().filter(|one| one.passed_by_luck()).map(|one| &one.requirement);
        let all = BTreeSet::from_iter(findings.chain(by_name).map(|id| format!("`{id}`")));
        let told = || format!("the baseline says that it sometimes fails with {}", list(&all));
        Vec::from_iter((!all.is_empty()).then(told))
    }

    /// A report of an earlier release lacks the requirements that the catalog has gained since.
    fn unasked(&self) -> Vec<String> {
        let unasked = self.played().flat_map(|(member, _)| {
            member.requirements.iter().filter(|due| {
                [self.profile, Profile::Core].contains(&due.profile)
                    && member.level_of(due, self.report.contract) == Level::Must
                    && self.played().all(|(_, scenario)| scenario.result(due.id).is_none())
            })
        });
        match unasked.count() {
            0 => Vec::new(),
            count => vec![format!("{} not judged", count_of(count, "`must` was", "`must`s were"))],
        }
    }

    fn weak_sweeps(&self) -> Vec<String> {
        let mut obstacles = Vec::new();
        let swept = self.played().filter(|(member, one)| member.swept && !one.barred_by_host);
        for (Member { name, .. }, scenario) in swept {
            match scenario.crash_points() {
                None if scenario.skipped.is_some() => {
                    obstacles.push(format!("{name} is unsupported"))
                }
                None => obstacles.push(format!("{name} was played at one --crash-point alone")),
                Some(points) => {
                    let (reached, found) = (points.reached, points.found);
                    let due = found.clamp(1, SWEEP_SAMPLE);
                    obstacles.extend((reached < due).then(|| {
                        format!("{name} reached {reached} of {found} crash points, and a certificate needs {due}")
                    }));
                }
            }
            if scenario.session_outside_state.is_some() {
                obstacles
                    .push(format!("{name} misses the session, which is saved outside `[state]`"));
            }
        }
        obstacles
    }
}
