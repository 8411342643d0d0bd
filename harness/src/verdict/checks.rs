//! What a judge found wrong.

use std::fmt::{Debug, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Breach;

/// More violations of one requirement than this are counted, not kept.
pub(super) const VIOLATIONS_KEPT: usize = 50;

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
        if self.total <= VIOLATIONS_KEPT {
            let (expected, observed) = (expected.to_string(), observed.to_string());
            let evidence = place.to_string();
            let violation = Violation { expected, observed, evidence, command: None };
            self.kept.push(Failure { cause, violation });
        }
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
