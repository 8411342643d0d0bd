//! Requirements, and how saved evidence becomes a verdict.

use std::fmt::{Debug, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::evidence::facts::{
    Cause, Finished, Halt, Hindered, OutOfReach, Skipped, Spoiled, Trouble,
};
use crate::manifest::Capability;

/// From best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Unsupported,
    Inconclusive,
    Fail,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Must,
    Should,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    Core,
    Ledger,
    Resources,
    Workspaces,
    Retained,
}

impl Profile {
    /// What a manifest must declare before the profile can be certified.
    pub const fn mandatory(self) -> &'static [Capability] {
        match self {
            Self::Core => &[Capability::Run, Capability::Resume, Capability::State],
            Self::Resources => &[Capability::Resources],
            Self::Retained => &[Capability::Retained],
            Self::Workspaces => &[Capability::Workspaces],
            Self::Ledger => {
                use Capability::{Approval, Ledger, Poll, Resume, Start, State, Stdin, Terminate};
                &[Ledger, Start, Poll, Stdin, Terminate, Approval, Resume, State]
            }
        }
    }
}

crate::display_as_serialized!(Verdict, Level, Profile);

/// One witnessed breach of a requirement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Violation {
    pub expected: String,
    pub observed: String,
    /// The file, and maybe line, to open, relative to the output folder.
    pub evidence: String,
    /// In a sweep, the command that plays this violation's crash point alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// Why a requirement neither held nor was seen to fail.
#[derive(Clone, Debug)]
pub enum Unjudged {
    /// The story never came this far; the verdict names what stopped it.
    NotReached(String),
    Inconclusive(String),
    Unsupported(String),
}

impl Unjudged {
    pub fn because(reason: impl Into<String>) -> Self {
        Self::Inconclusive(reason.into())
    }

    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self::Unsupported(reason.into())
    }
}

pub type Judged = Result<(), Unjudged>;

/// An absence proves nothing without its control: when that did not hold, there is no verdict.
pub fn control(held: bool, otherwise: impl Into<String>) -> Judged {
    if held { Ok(()) } else { Err(Unjudged::because(otherwise)) }
}

/// More violations of one requirement than this are counted, not kept.
const VIOLATIONS_KEPT: usize = 50;

/// Collects the violations of one requirement. `place` is relative to the evidence folder.
#[derive(Default)]
pub struct Checks {
    kept: Vec<Violation>,
    total: usize,
}

impl Checks {
    pub fn fail(&mut self, expected: impl Display, observed: impl Display, place: impl Display) {
        self.total += 1;
        if self.total <= VIOLATIONS_KEPT {
            let (expected, observed) = (expected.to_string(), observed.to_string());
            let evidence = place.to_string();
            self.kept.push(Violation { expected, observed, evidence, command: None });
        }
    }

    pub fn that(
        &mut self,
        holds: bool,
        expected: impl Display,
        observed: impl Display,
        place: impl Display,
    ) {
        if !holds {
            self.fail(expected, observed, place);
        }
    }

    pub fn equal<T: PartialEq + Debug>(
        &mut self,
        what: impl Display,
        expected: T,
        observed: T,
        place: impl Display,
    ) {
        if expected != observed {
            self.fail(format!("{what}: {expected:?}"), format!("{observed:?}"), place);
        }
    }
}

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

/// A verdict with its grounds, which may still hold the run's secrets.
#[derive(Debug)]
pub struct Finding {
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub violations: Vec<Violation>,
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

    /// A requirement newer than the contract that a manifest pins only advises.
    pub fn level_under(&self, contract: u32) -> Level {
        if self.since > contract { Level::Should } else { self.level }
    }

    pub fn judge(&self, evidence: &Evidence) -> Finding {
        let mut checks = Checks::default();
        let judged = self.run(evidence, &mut checks);
        if checks.total > 0
            && !self.has_no_excuse
            && let Err(Unjudged::Inconclusive(obstacle)) = evidence.cell_was_no_obstacle()
        {
            let reason =
                format!("{obstacle}; that may be why this was seen: {}", checks.kept[0].observed);
            return Finding {
                verdict: Verdict::Inconclusive,
                reason: Some(reason),
                violations: Vec::new(),
            };
        }
        // A violation was witnessed, whatever else went wrong afterwards.
        let (verdict, reason) = match judged {
            _ if checks.total > VIOLATIONS_KEPT => {
                let cut = format!(
                    "the first {VIOLATIONS_KEPT} of {} violations are listed",
                    checks.total
                );
                (Verdict::Fail, Some(cut))
            }
            _ if checks.total > 0 => (Verdict::Fail, None),
            Ok(()) => (Verdict::Pass, None),
            Err(Unjudged::Unsupported(reason)) => (Verdict::Unsupported, Some(reason)),
            Err(Unjudged::Inconclusive(reason) | Unjudged::NotReached(reason)) => {
                (Verdict::Inconclusive, Some(reason))
            }
        };
        Finding { verdict, reason, violations: checks.kept }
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
            Ok(()) if self.stands_alone => evidence.recording_is_whole(),
            Ok(()) => evidence.story_is_whole(),
            Err(unsupported @ Unjudged::Unsupported(_)) => Err(unsupported),
            // What stopped the story explains more than what is missing because of it.
            Err(other) => evidence.story_is_whole().and(Err(other)),
        }
    }
}

impl Evidence {
    /// Holds when the story was played to its end. Call it before concluding from an absence.
    pub fn story_is_whole(&self) -> Judged {
        self.recording_is_whole()?;
        let Some(halt) = self.first::<Halt>()? else { return Ok(()) };
        Err(Unjudged::because(match self.cell_was_no_obstacle() {
            Err(Unjudged::Inconclusive(obstacle)) => format!("{obstacle}. Then {}", halt.message),
            _ => halt.fact.message,
        }))
    }

    /// Holds unless the cell kept something from the runner that it may lawfully need.
    pub fn cell_was_no_obstacle(&self) -> Judged {
        let unreached = self.first::<OutOfReach>()?.map(|found| found.to_string());
        let obstacle = unreached.or(self.first::<Hindered>()?.map(|found| found.to_string()));
        obstacle.map_or(Ok(()), |obstacle| Err(Unjudged::because(obstacle)))
    }

    /// Holds when nothing went wrong on runcert's side.
    pub fn recording_is_whole(&self) -> Judged {
        if let Some(trouble) = self.first::<Trouble>()? {
            return Err(Unjudged::because(trouble.fact.message));
        }
        if let Some(halt) = self.matching::<Halt>(|halt| halt.cause == Cause::Harness)?.pop() {
            return Err(Unjudged::because(halt.fact.message));
        }
        control(self.first::<Finished>()?.is_some(), "the scenario was cut short")
    }
}
