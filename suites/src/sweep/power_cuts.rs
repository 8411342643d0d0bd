//! The verdict on a recovery from a power cut. The recovery from a kill at the same point is its control.

use std::collections::BTreeSet;

use runcert_harness::report::{Redactor, RequirementResult};
use runcert_harness::verdict::{Verdict, Violation};

use super::recoveries::{Crash, Recovery};
use crate::judge::results_of;
use crate::requirements::resume::{AFTER_POWER_CUT, wrong_without_a_cut};

/// A power cut is judged by one requirement, and that judges nothing else.
pub(super) fn is_of_power_cuts(requirement: &str) -> bool {
    requirement == AFTER_POWER_CUT.id
}

/// With the one of its crashes that the result is about. `all` are the recoveries of the same play.
pub(super) fn judge_cut<'a>(
    cut: &'a Recovery,
    all: &[Recovery],
    redactor: &Redactor,
    folder: &str,
) -> Option<(RequirementResult, &'a Crash)> {
    let mut result = results_of(&cut.seen, redactor, folder, is_of_power_cuts).pop()?;
    if result.verdict != Verdict::Fail {
        return Some((result, cut.crashes.last()?));
    }
    let mut tried = BTreeSet::new();
    for crash in cut.crashes.iter().rev() {
        let same_kill = (crash.0.clone(), None);
        let control = all.iter().position(|other| other.crashes.contains(&same_kill));
        if !tried.insert(control) {
            continue;
        }
        let known = control.map(|kill| wrong_without_a_cut(&all[kill].seen)).unwrap_or_default();
        let is_new =
            |one: &Violation| one.cause.as_ref().is_none_or(|cause| !known.contains(cause));
        if result.violations.iter().any(is_new) {
            result.violations.retain(is_new);
            return Some((result, crash));
        }
    }
    let reason = "a mere kill at that point has the same effect".to_owned();
    (result.verdict, result.reason) = (Verdict::Unsupported, Some(reason));
    result.violations.clear();
    Some((result, cut.crashes.last()?))
}
