//! What a judge found wrong.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Breach, Diagnosis};

/// Past this many violations of one requirement, only those with a further cause are kept.
const VIOLATIONS_KEPT: usize = 50;
/// More than this are counted, not listed.
pub const VIOLATIONS_LISTED: usize = 200;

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
    /// Reports of runcert 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Diagnosis>,
    /// When it was seen, if that was in the play that the scenario's timeline shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_ms: Option<u64>,
    /// The rows of the runner's terminal at that moment. Only a result's first violation has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub screen: Vec<String>,
    /// The baseline's reason, if it excuses this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
}

impl Violation {
    /// Keeps the first `count`, and then the first of each further cause, so that none is hidden.
    /// Says whether any went.
    pub fn thin_out(all: &mut Vec<Self>, count: usize) -> bool {
        let (before, mut causes, mut number) = (all.len(), BTreeSet::new(), 0);
        all.retain(|violation| {
            number += 1;
            causes.insert((violation.cause.clone(), violation.known.is_some())) || number <= count
        });
        all.truncate(VIOLATIONS_LISTED);
        all.len() < before
    }
}

/// A violation with its cause.
#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Breach,
    pub violation: Violation,
}

/// Collects the failures of one requirement. `place` is relative to the evidence folder.
#[derive(Default)]
pub struct Checks {
    pub(super) kept: Vec<Failure>,
    pub(super) total: usize,
}

impl Checks {
    pub fn fail(
        &mut self,
        cause: Breach,
        expected: impl Display,
        observed: impl Display,
        place: impl Display,
    ) {
        self.total += 1;
        let is_new = || self.kept.iter().all(|kept| kept.cause != cause);
        if self.total <= VIOLATIONS_KEPT || self.kept.len() < VIOLATIONS_LISTED && is_new() {
            let (expected, observed) = (expected.to_string(), observed.to_string());
            let evidence = place.to_string();
            let (command, at_ms, screen, known) = Default::default();
            let told = Some(cause.diagnosis());
            let violation = Violation {
                expected,
                observed,
                evidence,
                command,
                cause: told,
                at_ms,
                screen,
                known,
            };
            self.kept.push(Failure { cause, violation });
        }
    }

    /// Takes over what `judge` finds, each failure with the cause that `recast` gives for its own.
    pub fn recast<T>(
        &mut self,
        recast: impl Fn(&Breach) -> Breach,
        judge: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut own = Self::default();
        let judged = judge(&mut own);
        for Failure { cause, violation } in own.kept {
            self.fail(recast(&cause), violation.expected, violation.observed, violation.evidence);
        }
        judged
    }

    pub fn that(
        &mut self,
        cause: Breach,
        holds: bool,
        expected: impl Display,
        observed: impl Display,
        place: impl Display,
    ) {
        if !holds {
            self.fail(cause, expected, observed, place);
        }
    }

    pub fn equal<T: PartialEq + Debug>(
        &mut self,
        cause: Breach,
        what: impl Display,
        expected: T,
        observed: T,
        place: impl Display,
    ) {
        if expected != observed {
            self.fail(cause, format!("{what}: {expected:?}"), format!("{observed:?}"), place);
        }
    }
}
