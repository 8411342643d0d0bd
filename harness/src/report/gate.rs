//! From results to the exit code.

use super::{Report, RequirementResult, ScenarioReport};
use crate::verdict::{Level, Verdict};

impl RequirementResult {
    /// What it means for the exit code: `fail` gives 1, and `inconclusive` 3.
    pub fn gate(&self) -> Verdict {
        if self.is_stale() {
            Verdict::Fail
        } else if self.is_problem() && (self.level == Level::Should || self.excuse().is_some()) {
            Verdict::Pass
        } else {
            self.verdict
        }
    }
}

impl ScenarioReport {
    /// The worst that any result means for the exit code.
    pub fn gate(&self) -> Verdict {
        let stale = self.stale.iter().filter(|stale| stale.level == Level::Must);
        let gates = self.results.iter().map(RequirementResult::gate);
        gates.chain(stale.map(|_| Verdict::Fail)).max().unwrap_or(Verdict::Unsupported)
    }
}

impl Report {
    /// Something was played, and no `must` passed or failed with the runner at work.
    pub fn judged_nothing(&self) -> bool {
        let judged = |one: &ScenarioReport| {
            !one.inert && (one.has_must(Verdict::Pass) || one.has_must(Verdict::Fail))
        };
        let was_due = |one: &ScenarioReport| {
            [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive].iter().any(|of| one.has_must(*of))
        };
        self.scenarios.iter().any(was_due) && !self.scenarios.iter().any(judged)
    }

    pub fn exit_code(&self) -> u8 {
        let any = |verdict| self.scenarios.iter().any(|scenario| scenario.gate() == verdict);
        let judged = self.results().any(|(_, result)| result.verdict != Verdict::Unsupported);
        match self.interrupted {
            Some(signal) => (signal as u8).saturating_add(128),
            None if any(Verdict::Fail) => 1,
            None if any(Verdict::Inconclusive) || self.judged_nothing() => 3,
            // A shard may draw nothing that the runner supports.
            None if judged || !self.missing.is_empty() => 0,
            None => 2,
        }
    }

    /// The exit code when no further shard will come.
    pub fn exit_code_as_whole(&self) -> u8 {
        match self.exit_code() {
            0 if !self.missing.is_empty() => 3,
            code => code,
        }
    }
}
