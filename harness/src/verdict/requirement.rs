//! A requirement, and the verdict that follows from what its judge found.

use super::{Checks, Failure, Judged, Level, Profile, Unjudged, Verdict, Witnessed};
use crate::evidence::Evidence;
use crate::evidence::facts::{Skipped, Spoiled};
use crate::manifest::Capability;

/// A sentence about a runner, and the pure function that judges it.
pub struct Requirement {
    pub id: &'static str,
    pub sentence: &'static str,
    pub level: Level,
    pub profile: Profile,
    pub needs: &'static [Capability],
    /// The contract version that brought it in.
    pub since: u32,
    stands_alone: bool,
    has_no_excuse: bool,
    judge: Judge,
}

pub type Judge = fn(&Evidence, &mut Checks) -> Judged;

/// The grounds of a verdict, which may still hold the run's secrets.
#[derive(Debug)]
pub enum Grounds {
    Pass(Witnessed),
    /// `total` also counts the failures that were not kept.
    Fail {
        failures: Vec<Failure>,
        total: usize,
    },
    Unjudged(Unjudged),
}

impl Grounds {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Pass(_) => Verdict::Pass,
            Self::Fail { .. } => Verdict::Fail,
            Self::Unjudged(Unjudged::Unsupported(_) | Unjudged::NotDue(_)) => Verdict::Unsupported,
            Self::Unjudged(Unjudged::Inconclusive(_) | Unjudged::NotReached(_)) => {
                Verdict::Inconclusive
            }
        }
    }

    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Pass(_) => None,
            Self::Fail { failures, total } => (*total > failures.len())
                .then(|| format!("{} of {total} violations are listed", failures.len())),
            Self::Unjudged(why) => Some(why.reason().to_owned()),
        }
    }

    pub fn witnessed(&self) -> Option<&Witnessed> {
        if let Self::Pass(witnessed) = self { Some(witnessed) } else { None }
    }

    pub fn failures(&self) -> &[Failure] {
        if let Self::Fail { failures, .. } = self { failures } else { &[] }
    }
}

impl Requirement {
    pub const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Self {
        let (level, profile) = (Level::Must, Profile::Core);
        let (stands_alone, has_no_excuse) = (false, false);
        Self {
            id,
            sentence,
            level,
            profile,
            needs: &[],
            since: 1,
            stands_alone,
            has_no_excuse,
            judge,
        }
    }

    pub const fn should(id: &'static str, sentence: &'static str, judge: Judge) -> Self {
        Self { level: Level::Should, ..Self::must(id, sentence, judge) }
    }

    pub const fn of(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    pub const fn needs(self, needs: &'static [Capability]) -> Self {
        Self { needs, ..self }
    }

    pub const fn since(self, since: u32) -> Self {
        Self { since, ..self }
    }

    /// It is about one step, and so can pass although the story broke off later.
    pub const fn stands_alone(self) -> Self {
        Self { stands_alone: true, ..self }
    }

    /// A breach of it is the runner's own doing, whatever the cell denied the runner.
    pub const fn has_no_excuse(self) -> Self {
        Self { has_no_excuse: true, ..self }
    }

    pub fn judge(&self, evidence: &Evidence) -> Grounds {
        let mut checks = Checks::default();
        let judged = self.run(evidence, &mut checks);
        let Some(first) = checks.kept.first() else {
            return judged.map_or_else(Grounds::Unjudged, Grounds::Pass);
        };
        if !self.has_no_excuse
            && let Err(Unjudged::Inconclusive(obstacle)) = evidence.cell_was_no_obstacle()
        {
            let observed = &first.violation.observed;
            let reason = format!("{obstacle}; that may be why this was seen: {observed}");
            return Grounds::Unjudged(Unjudged::because(reason));
        }
        // A violation was witnessed, whatever else went wrong afterwards.
        Grounds::Fail { failures: checks.kept, total: checks.total }
    }

    fn run(&self, evidence: &Evidence, checks: &mut Checks) -> Judged {
        if let Some(reason) = evidence.manifest().lacks(self.needs) {
            return Err(Unjudged::Unsupported(reason));
        }
        if let Some(skipped) = evidence.first::<Skipped>()? {
            return Err(Unjudged::Unsupported(skipped.fact.reason));
        }
        if let Some(spoiled) = evidence.first::<Spoiled>()? {
            return Err(Unjudged::because(spoiled.fact.reason));
        }
        match (self.judge)(evidence, checks) {
            Ok(witnessed) if self.stands_alone => evidence.recording_is_whole().and(Ok(witnessed)),
            Ok(witnessed) => evidence.story_is_whole().and(Ok(witnessed)),
            Err(unsupported @ Unjudged::Unsupported(_)) => Err(unsupported),
            // What stopped the story explains more than what is missing because of it.
            Err(other) => evidence.story_is_whole().and(Err(other)),
        }
    }
}
