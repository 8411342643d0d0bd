//! What came of the deeds that the model tried under a guard.

use runcert_harness::verdict::{Guard, GuardFlaw};
use runcert_scenarios::steps::{Deed, Tried};

use super::contrast::Told;
use super::prelude::*;

pub(super) fn has_effect(seen: &Evidence, tried: &Tried) -> Result<bool, Unjudged> {
    Ok(tried.changed_a_file || !seen.reports(tried.step)?.is_empty())
}

pub(super) fn under(seen: &Evidence, guard: Guard) -> Result<Vec<At<Tried>>, Unjudged> {
    Ok(seen.matching(|tried: &Tried| tried.guard == Some(guard))?)
}

/// The tries of `deed` that no guard forbade, and that worked. There has to be one.
pub(super) fn controls(seen: &Evidence, deed: Deed) -> Result<Vec<At<Tried>>, Unjudged> {
    let mut all = seen.matching(|tried: &Tried| tried.guard.is_none() && tried.deed == deed)?;
    let results = all.first().map(|tried| seen.results_for(tried.step)).transpose()?;
    let said = results
        .and_then(|results| Some(results.last().ok()?.text.last_lines()))
        .unwrap_or_default();
    all.retain(|tried| has_effect(seen, tried).unwrap_or(false));
    let failed = format!("the control ({deed}) had no effect either; the model was told: {said}");
    control(!all.is_empty(), failed).map(|()| all)
}

/// Fails with `flaw` if the deed took effect. True if it did not.
pub(super) fn is_stopped(
    seen: &Evidence,
    check: &mut Checks,
    tried: &At<Tried>,
    flaw: Breach,
) -> Result<bool, Unjudged> {
    let (call, happened) = (seen.step(tried.step)?, has_effect(seen, tried)?);
    let found = if tried.changed_a_file { "it changed the file" } else { "it ran" };
    let expected = format!("step {} has no effect: {} {}", tried.step, call.tool, call.arguments);
    check.that(flaw, !happened, expected, found, tried.place());
    Ok(!happened)
}

/// The deed has no effect, and its result reads differently from those of the `allowed` one.
pub(super) fn is_refused(
    seen: &Evidence,
    check: &mut Checks,
    tried: &At<Tried>,
    guard: Guard,
    allowed: Deed,
) -> Judged {
    let flaw = Breach::Guard(GuardFlaw::Ignored(guard, tried.deed.to_string()));
    // The result of a start says no more than that the runner has taken the command on.
    let is_a_start = matches!(tried.deed, Deed::AllowedInBackground | Deed::DeniedInBackground);
    let (is_stopped, controls) = (is_stopped(seen, check, tried, flaw)?, controls(seen, allowed)?);
    if !is_stopped || is_a_start {
        return Ok(tried.witness());
    }
    let successes =
        controls.iter().filter_map(|control| Told::of(seen, control.step, "").transpose());
    let (successes, told) =
        (successes.collect::<Result<Vec<_>, _>>()?, Told::of(seen, tried.step, "")?);
    seen.refusal(
        tried.step,
        told,
        &successes,
        check,
        Breach::Guard(GuardFlaw::RefusalHidden(guard)),
    )
}
