//! Joins plays into a report: the repeats of a scenario, and the shards of a run.

use std::collections::BTreeMap;

use super::{Rate, Report, RequirementResult, ScenarioReport};
use crate::verdict::{Verdict, Violation};

impl Report {
    /// Adds a play of a scenario, which may be a repeat.
    pub fn add(&mut self, played: ScenarioReport) {
        match self.scenarios.iter_mut().find(|earlier| earlier.name == played.name) {
            Some(earlier) => earlier.absorb_repeat(played),
            None => self.scenarios.push(played),
        }
        let Self { missing, scenarios, .. } = self;
        missing.retain(|name| scenarios.iter().all(|scenario| scenario.name != *name));
    }

    /// The first thing in which `other` is not a run of the same runner under the same terms.
    pub fn differs_from(&self, other: &Self) -> Option<&'static str> {
        let (own, theirs) = (&self.runner, &other.runner);
        // A program that could not be read has an error in place of its digest.
        let is_digest = hex::decode(&own.binary_sha256).is_ok();
        let same_binary = own.binary_sha256 == theirs.binary_sha256;
        let same_package = own.package_sha256 == theirs.package_sha256;
        // A launcher may name the folder that it was installed in; the package's digest does not.
        let is_moved = same_package && own.package_sha256.is_some();
        let waits = |report: &Self| report.deadlines.as_ref().map(|own| (own.launch_s, own.step_s));
        let same_waits = waits(self).zip(waits(other)).is_none_or(|(own, theirs)| own == theirs);
        let same_terms =
            (self.contract, &self.capabilities) == (other.contract, &other.capabilities);
        let same = [
            ("runcert that played", self.played_by == other.played_by),
            ("driver", self.door() == other.door()),
            ("manifest", own.manifest_sha256 == theirs.manifest_sha256 && same_terms && same_waits),
            ("binary", is_digest && (same_binary || is_moved)),
            ("package", same_package),
            ("runner version", own.version == theirs.version),
            ("isolation", self.isolation == other.isolation),
            ("model", self.live_model == other.live_model),
            ("baseline", self.baseline_sha256 == other.baseline_sha256),
        ];
        same.into_iter().find(|(_, same)| !same).map(|(what, _)| what)
    }

    /// Adds a shard that [does not differ](Self::differs_from); it has to be concluded anew.
    /// A scenario that both played keeps its worst results, so a retry hides no failure.
    pub fn absorb_shard(&mut self, shard: Self) {
        self.interrupted = self.interrupted.or(shard.interrupted);
        // A shard at 1 must not hide one that was scaled, in either direction.
        let scaled =
            [self.timeout_scale, shard.timeout_scale].into_iter().filter(|own| *own != 1.0);
        self.timeout_scale = scaled.reduce(f64::max).unwrap_or(1.0);
        self.deadlines = self.deadlines.take().or(shard.deadlines);
        // Each shard has a record of its own, under the same name.
        self.evidence.clear();
        if let Some(explored) = shard.exploration {
            self.exploration.get_or_insert_default().absorb_shard(explored);
        }
        let played = |name: &String| self.scenarios.iter().any(|own| own.name == *name);
        self.missing.extend(shard.missing.into_iter().filter(|name| !played(name)));
        shard.scenarios.into_iter().for_each(|scenario| self.add(scenario));
    }
}

impl ScenarioReport {
    /// The count that only an exploration has.
    pub const STORIES_PLAYED: &str = "stories";

    /// Adds the results of other stories. What one of them does not bring about takes nothing from the
    /// rest, but for the subject, which is inconclusive if a story broke off unexplained.
    pub fn absorb_story(
        &mut self,
        results: Vec<RequirementResult>,
        counts: &BTreeMap<String, u64>,
    ) {
        for (name, count) in counts {
            let own = self.counts.entry(name.clone()).or_default();
            *own = own.saturating_add(*count);
        }
        for other in results {
            let is_subject = self.subject.as_ref() == Some(&other.requirement);
            let weight = |result: &RequirementResult| match result.verdict {
                Verdict::Unsupported => 0,
                Verdict::Inconclusive if !is_subject => 1,
                Verdict::Pass => 2,
                Verdict::Inconclusive => 3,
                Verdict::Fail => 4,
            };
            let same = self.results.iter_mut().find(|own| own.requirement == other.requirement);
            match same {
                None => self.results.push(other),
                Some(own) if weight(&other) > weight(own) => *own = other,
                Some(own) if other.verdict == Verdict::Fail => {
                    own.violations.extend(other.violations);
                    own.known = own.known.take().and(other.known);
                    Violation::thin_out(&mut own.violations, 0);
                }
                Some(_) => {}
            }
        }
    }

    /// Adds another play of the same scenario. Each requirement keeps its worst result.
    fn absorb_repeat(&mut self, mut again: Self) {
        let rate_of = |result: &RequirementResult| {
            result
                .rate
                .unwrap_or(Rate { passed: u32::from(result.verdict == Verdict::Pass), of: 1 })
        };
        // Of two sweeps, the one that found more wrong stands, or else the one that went further.
        let reach = |one: &Self| one.crash_points().map(|points| (points.failed, points.reached));
        if let Some(points) = again.crash_points().filter(|_| reach(&again) > reach(self)) {
            self.set_crash_points(points);
        }
        if again.verdict() > self.verdict() {
            self.leave_the_timeline();
            (self.timeline, self.command) = (again.timeline, again.command);
        } else {
            again.leave_the_timeline();
        }
        self.stale.retain(|stale| again.stale.contains(stale));
        self.unshown.retain(|finding| again.unshown.contains(finding));
        self.duration_ms = self.duration_ms.saturating_add(again.duration_ms);
        self.session_outside_state =
            self.session_outside_state.take().or(again.session_outside_state);
        self.barred_by_host |= again.barred_by_host;
        self.inert &= again.inert;
        self.evidence.extend(again.evidence);
        if self.counts.contains_key(Self::STORIES_PLAYED) {
            return self.absorb_story(again.results, &again.counts);
        }
        for other in again.results {
            let same = self.results.iter_mut().find(|own| own.requirement == other.requirement);
            let Some(result) = same else {
                self.results.push(other);
                continue;
            };
            let (before, now) = (rate_of(result), rate_of(&other));
            if other.verdict > result.verdict {
                *result = other;
            } else if other.verdict == Verdict::Fail {
                // A second play may fail for a cause that the first did not show.
                let listed = result.violations.len();
                result.violations.extend(other.violations);
                Violation::thin_out(&mut result.violations, listed);
                result.known = result.known.take().and(other.known);
            }
            result.rate = Some(Rate {
                passed: before.passed.saturating_add(now.passed),
                of: before.of.saturating_add(now.of),
            });
        }
    }
}
