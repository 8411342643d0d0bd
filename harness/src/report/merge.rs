//! Joins plays into a report: the repeats of a scenario, and the shards of a run.

use super::{Rate, Report, RequirementResult, ScenarioReport};
use crate::verdict::Verdict;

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
        let same = [
            ("manifest", own.manifest_sha256 == theirs.manifest_sha256),
            ("binary", own.binary_sha256 == theirs.binary_sha256 && is_digest),
            ("runner version", own.version == theirs.version),
            ("isolation", self.isolation == other.isolation),
            ("model", self.live_model == other.live_model),
            ("baseline", self.baseline_sha256 == other.baseline_sha256),
        ];
        same.into_iter().find(|(_, same)| !same).map(|(what, _)| what)
    }

    /// Adds a shard that [does not differ](Self::differs_from); [`Self::certify`] must follow.
    /// A scenario that both played keeps its worst results, so a retry hides no failure.
    pub fn absorb_shard(&mut self, shard: Self) {
        self.interrupted = self.interrupted.or(shard.interrupted);
        self.timeout_scale = self.timeout_scale.max(shard.timeout_scale);
        // Each shard has a record of its own, under the same name.
        self.evidence.clear();
        let played = |name: &String| self.scenarios.iter().any(|own| own.name == *name);
        self.missing.extend(shard.missing.into_iter().filter(|name| !played(name)));
        shard.scenarios.into_iter().for_each(|scenario| self.add(scenario));
    }
}

impl ScenarioReport {
    /// Adds another play of the same scenario. Each requirement keeps its worst result.
    fn absorb_repeat(&mut self, again: Self) {
        let rate_of = |result: &RequirementResult| {
            result
                .rate
                .unwrap_or(Rate { passed: u32::from(result.verdict == Verdict::Pass), of: 1 })
        };
        if again.verdict() > self.verdict() {
            (self.timeline, self.command) = (again.timeline, again.command);
        }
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
