//! How much a certificate rests on.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ScenarioReport;
use crate::cell::Isolation;
use crate::manifest::Capability;

/// What was tried of a profile, and under which terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// Of the profile's scenarios in the catalog.
    pub scenarios: Share,
    /// Of the results of the profile's requirements in the scenarios that were run.
    pub results: Share,
    /// Of all the profile's sweeps together; absent when none was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crash_points: Option<CrashPoints>,
    pub isolation: Isolation,
    pub contract: u32,
    pub capabilities: BTreeSet<Capability>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    pub judged: usize,
    pub unsupported: usize,
    pub of: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CrashPoints {
    pub found: u64,
    pub tried: u64,
    /// The runner was killed there, or recovered from the state that was kept there.
    pub reached: u64,
    /// The play never made that call.
    pub missed: u64,
    pub failed: u64,
}

impl CrashPoints {
    const COUNTS: [&str; 5] =
        ["points.found", "points.tried", "points.reached", "points.missed", "points.failed"];

    fn of([found, tried, reached, missed, failed]: [u64; 5]) -> Self {
        Self { found, tried, reached, missed, failed }
    }

    fn numbers(self) -> [u64; 5] {
        [self.found, self.tried, self.reached, self.missed, self.failed]
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self::of(std::array::from_fn(|at| self.numbers()[at].saturating_add(other.numbers()[at])))
    }
}

impl ScenarioReport {
    /// How far its sweep went, if it made one.
    pub fn crash_points(&self) -> Option<CrashPoints> {
        let [found, tried, reached, missed, failed] =
            CrashPoints::COUNTS.map(|name| self.counts.get(name).copied());
        Some(CrashPoints::of([found?, tried?, reached?, missed?, failed?]))
    }

    pub fn set_crash_points(&mut self, points: CrashPoints) {
        self.counts
            .extend(CrashPoints::COUNTS.map(str::to_owned).into_iter().zip(points.numbers()));
    }
}

/// The capabilities are left to a line of their own, since all profiles share them.
impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (what, share) in [("scenarios", self.scenarios), ("results", self.results)] {
            let Share { judged, unsupported, of } = share;
            write!(out, "{judged} of {of} {what} ({unsupported} unsupported), ")?;
        }
        match self.crash_points {
            Some(points) => write!(out, "{} of {} crash points", points.reached, points.found)?,
            None => out.write_str("no crash points")?,
        }
        write!(out, ", {} isolation, contract {}", self.isolation, self.contract)
    }
}
