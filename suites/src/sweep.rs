//! A swept scenario is played once to list its crash points, and once more for each that is tried.
//! Which are tried follows from the first play's sealed evidence, so none can be dropped unseen.

use std::path::Path;

use runcert_harness::evidence::facts::{Crashed, PointMissed, StateChange};
use runcert_harness::evidence::{Evidence, EvidenceError};
use runcert_harness::report::{CrashPoints, Redactor, ScenarioReport};
use runcert_harness::trace::{Point, Sweep};
use runcert_harness::verdict::{Grounds, Unjudged, VIOLATIONS_LISTED, Verdict, Violation};
use runcert_scenarios::crash_recovery::whereabouts::SessionFound;

use crate::catalog;
use crate::digests::digests;

/// Below a sweep's folder, the play that finds where the session is saved.
pub(crate) const WHEREABOUTS: &str = "whereabouts";

/// The points that a play listed, and the evidence folder of each one to try.
pub(crate) fn plan(survey: &Evidence, folder: &str) -> (usize, Vec<(Point, String)>) {
    let whole = survey.story_is_whole().and_then(|()| Ok(survey.all::<StateChange>()?));
    let found: Vec<Point> = whole.into_iter().flatten().map(|change| change.fact.point).collect();
    let chosen = survey.conditions().sweep.choose(&found, survey.conditions().seed).into_iter();
    let tried =
        chosen.map(|index| (found[index].clone(), format!("{folder}/points/{:04}", index + 1)));
    (found.len(), tried.collect())
}

/// Adds the verdicts of the points to those of the play in `folder`. A requirement passes only if
/// some point was reached, and it held at each where it applies.
pub(crate) fn judge_points(
    out: &Path,
    folder: &str,
    interrupted: bool,
    judge: impl Fn(&str) -> Result<ScenarioReport, EvidenceError>,
) -> Result<ScenarioReport, EvidenceError> {
    let (mut whole, survey) = (judge(folder)?, Evidence::open(&out.join(folder))?);
    match &survey.conditions().sweep {
        Sweep::At(point) => {
            whole.command = blame(&mut whole, point, &survey);
            return Ok(whole);
        }
        _ if whole.skipped.is_some() => return Ok(whole),
        Sweep::All => whole.command += " --sweep-points all",
        Sweep::Sample(size) => whole.command += &format!(" --sweep-points {size}"),
    }
    note_whereabouts(&mut whole, out, &format!("{folder}/{WHEREABOUTS}"))?;
    leave_to_the_points(&mut whole, &survey);
    let (found, planned) = plan(&survey, folder);
    let [mut tried, mut reached, mut missed, mut failed] = [0; 4];
    // What fails with no crash at all is no point's doing.
    let gist = |violation: &Violation| violation.cause.clone().map(|it| (it.finding, it.about));
    let fails_anyway: Vec<Vec<_>> =
        whole.results.iter().map(|own| own.violations.iter().map(gist).collect()).collect();
    let mut shows_a_point = false;
    let mut judged_at_a_point = vec![false; whole.results.len()];
    for (point, folder) in &planned {
        if interrupted && !out.join(folder).exists() {
            continue;
        }
        let (mut one, seen) = (judge(folder)?, Evidence::open(&out.join(folder))?);
        if seen.conditions().sweep != Sweep::At(point.clone()) {
            let problem = "it is that of another crash point";
            return Err(EvidenceError::malformed(&out.join(folder), problem));
        }
        tried += 1;
        whole.duration_ms += one.duration_ms;
        whole.evidence.append(&mut one.evidence);
        if seen.has::<PointMissed>() || one.skipped.is_some() {
            missed += 1;
            continue;
        }
        reached += usize::from(seen.has::<Crashed>());
        for (result, known) in one.results.iter_mut().zip(&fails_anyway) {
            result.violations.retain(|violation| !known.contains(&gist(violation)));
            if !known.is_empty() && result.violations.is_empty() {
                result.verdict = Verdict::Unsupported;
            }
        }
        for (judged, result) in judged_at_a_point.iter_mut().zip(&one.results) {
            *judged |= result.verdict != Verdict::Unsupported;
        }
        failed += usize::from(one.verdict() == Verdict::Fail);
        blame(&mut one, point, &seen);
        if one.verdict() == Verdict::Fail && !std::mem::replace(&mut shows_a_point, true) {
            whole.leave_the_timeline();
            whole.timeline = std::mem::take(&mut one.timeline);
        } else {
            one.leave_the_timeline();
        }
        absorb(&mut whole, one);
    }
    let results = whole.results.iter_mut().zip(judged_at_a_point);
    for (result, judged) in results.filter(|(result, _)| result.verdict == Verdict::Pass) {
        if reached == 0 || tried < planned.len() {
            let reason = format!("{reached} of {} crash points were reached", planned.len());
            (result.verdict, result.reason) = (Verdict::Inconclusive, Some(reason));
        } else if !judged {
            let reason = "it applies at none of the crash points that were tried".to_owned();
            (result.verdict, result.reason) = (Verdict::Unsupported, Some(reason));
        }
    }
    for result in whole.results.iter_mut().filter(|result| result.verdict != Verdict::Pass) {
        result.witness = None;
    }
    let [found, tried, reached, missed, failed] =
        [found, tried, reached, missed, failed].map(|count| count as u64);
    whole.set_crash_points(CrashPoints { found, tried, reached, missed, failed });
    Ok(whole)
}

/// A sweep is about its crash points, so a pass has its witness at one of them, and what was not
/// due without a crash stands or falls with them alone.
fn leave_to_the_points(whole: &mut ScenarioReport, survey: &Evidence) {
    let requirements =
        catalog::entry(&whole.name).into_iter().flat_map(|entry| entry.requirements());
    for (result, requirement) in whole.results.iter_mut().zip(requirements) {
        result.witness = None;
        if result.verdict == Verdict::Unsupported
            && matches!(requirement.judge(survey), Grounds::Unjudged(Unjudged::NotDue(_)))
        {
            (result.verdict, result.reason) = (Verdict::Pass, None);
        }
    }
}

/// Only a sweep of the manifest's `[state]` has such a play.
fn note_whereabouts(
    whole: &mut ScenarioReport,
    out: &Path,
    folder: &str,
) -> Result<(), EvidenceError> {
    if !out.join(folder).exists() {
        return Ok(());
    }
    let seen = Evidence::open(&out.join(folder))?;
    let redactor = Redactor::for_scenario(&seen);
    whole.evidence.append(&mut digests(&seen, &redactor, out, folder)?);
    if let Ok(SessionFound { in_state: None, elsewhere }) = seen.one().map(|found| found.fact) {
        whole.session_outside_state = elsewhere.map(|file| redactor.public(&file));
    }
    Ok(())
}

/// Names the point in each violation, with the command that plays it alone, which it also returns.
fn blame(report: &mut ScenarioReport, point: &Point, seen: &Evidence) -> String {
    let point = Redactor::for_scenario(seen).public(&point.to_string());
    let quoted = shlex::try_quote(&point).unwrap_or_default();
    let command = format!("{} --crash-point {quoted}", report.command);
    for result in &mut report.results {
        for violation in &mut result.violations {
            violation.expected = format!("{}, after a kill before {point}", violation.expected);
            violation.command = Some(command.clone());
        }
        if let Some(reason) =
            result.reason.as_mut().filter(|_| result.verdict == Verdict::Inconclusive)
        {
            *reason = format!("{reason} (--crash-point {quoted})");
        }
    }
    command
}

fn absorb(whole: &mut ScenarioReport, point: ScenarioReport) {
    for (result, own) in whole.results.iter_mut().zip(point.results) {
        // That a requirement does not apply at one point takes nothing from the others.
        if own.verdict > result.verdict && own.verdict != Verdict::Unsupported {
            (result.verdict, result.reason) = (own.verdict, own.reason);
        }
        result.witness = result.witness.take().or(own.witness);
        result.violations.extend(own.violations);
        if Violation::thin_out(&mut result.violations, VIOLATIONS_LISTED / 2) {
            result.reason = Some("of the later violations, one of each cause is listed".into());
        }
    }
}
