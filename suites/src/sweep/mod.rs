//! A swept scenario is played once to list its crash points. Each that is tried then gets a real
//! kill, or else a recovery from the state that was kept there, and a real kill if that fails.

mod plan;
mod power_cuts;
mod recoveries;
mod screening;

use std::path::Path;

use runcert_harness::evidence::facts::{Crashed, PointMissed};
use runcert_harness::evidence::{Evidence, EvidenceError};
use runcert_harness::report::{
    CrashPoints, Redactor, RequirementResult, ScenarioReport, is_always_listed,
};
use runcert_harness::trace::{Point, Sweep};
use runcert_harness::verdict::{Grounds, Unjudged, VIOLATIONS_LISTED, Verdict, Violation};
use runcert_scenarios::crash_recovery::whereabouts::SessionFound;

pub use self::plan::{Plan, Try};
use self::power_cuts::{is_of_power_cuts, judge_cut};
pub use self::recoveries::recoveries;
pub(crate) use self::screening::Screening;
use crate::catalog;
use crate::digests::digests;
use crate::judge::results_of;

/// Below a sweep's folder, the play that finds where the session is saved.
pub(crate) const WHEREABOUTS: &str = "whereabouts";

type Judge<'a> = &'a dyn Fn(&str, &Evidence) -> Result<ScenarioReport, EvidenceError>;

/// What is wrong with no crash at all, and so is no point's doing.
pub(crate) struct Anyway(Vec<RequirementResult>);

impl Anyway {
    pub(crate) fn of(survey: &Evidence) -> Self {
        Self(results_of(survey, &Redactor::for_scenario(survey), "", |_| true))
    }

    fn own(&self, result: &RequirementResult) -> Option<&RequirementResult> {
        self.0.iter().find(|own| own.requirement == result.requirement)
    }

    fn leave_out(&self, result: &mut RequirementResult) {
        let gist = |violation: &Violation| violation.cause.clone().map(|it| (it.finding, it.about));
        let known =
            Vec::from_iter(self.own(result).into_iter().flat_map(|own| &own.violations).map(gist));
        result.violations.retain(|violation| !known.contains(&gist(violation)));
        if !known.is_empty() && result.violations.is_empty() {
            result.verdict = Verdict::Unsupported;
        }
    }

    /// What is unsettled with no crash too casts no doubt on a point.
    fn is_suspect(&self, result: &RequirementResult) -> bool {
        let is_unsettled_too = result.verdict == Verdict::Inconclusive
            && self.own(result).is_some_and(|own| own.verdict == result.verdict);
        result.is_problem() && !is_unsettled_too
    }
}

/// The sweep's report in the making.
struct Sum<'a> {
    whole: ScenarioReport,
    out: &'a Path,
    anyway: Anyway,
    points: CrashPoints,
    /// The requirements that applied at some point.
    judged: Vec<String>,
    shows_a_point: bool,
}

/// Adds the verdicts of the points to those of the play in `folder`. A requirement passes only if
/// some point was reached, and it held at each where it applies.
pub(crate) fn judge_points(
    out: &Path,
    folder: &str,
    interrupted: bool,
    judge: Judge,
) -> Result<ScenarioReport, EvidenceError> {
    let survey = Evidence::open(&out.join(folder))?;
    let mut whole = judge_kill(folder, &survey, judge)?;
    match &survey.conditions().sweep {
        Sweep::At(point) => {
            whole.command = blame(&mut whole, point, &survey);
            return Ok(whole);
        }
        _ if whole.skipped.is_some() => return Ok(whole),
        Sweep::All | Sweep::Replay(_) => whole.command += " --sweep-points all",
        Sweep::Sample(size) => whole.command += &format!(" --sweep-points {size}"),
    }
    note_whereabouts(&mut whole, out, &format!("{folder}/{WHEREABOUTS}"))?;
    leave_to_the_points(&mut whole, &survey);
    let (plan, anyway) = (Plan::of(&survey, folder), Anyway::of(&survey));
    let points = CrashPoints { found: plan.found.len() as u64, ..CrashPoints::default() };
    let mut sum = Sum { whole, out, anyway, points, judged: Vec::new(), shows_a_point: false };
    let is_there = |one: &&Try| out.join(&one.folder).exists();
    if plan.replays.is_empty() {
        let played = plan.kills.iter().filter(|one| !interrupted || is_there(one));
        played.into_iter().try_for_each(|kill| sum.add_kill(kill, judge))?;
        return Ok(sum.conclude(plan.kills.len()));
    }
    let mut screening = Screening::default();
    for replay in plan.replays.iter().filter(|one| !interrupted || is_there(one)) {
        let seen = sum.open(replay)?;
        screening.add(&plan, &sum.anyway, &seen, &replay.folder);
        let files = digests(&seen, &Redactor::for_scenario(&seen), out, &replay.folder)?;
        sum.whole.evidence.extend(files.into_iter().filter(|(file, _)| is_always_listed(file)));
        sum.whole.duration_ms += seen.duration_ms();
    }
    // The release that played may have suspected other points than this one does.
    let mut killed = 0;
    for place in 0..plan.found.len() {
        let kill = plan.kill_at(place, None);
        if is_there(&&kill) {
            killed += sum.add_kill(&kill, judge).map(|()| 1)?;
        } else if screening.cleared.contains(&place) {
            (sum.points.tried, sum.points.reached) = (sum.points.tried + 1, sum.points.reached + 1);
        } else if screening.missed.contains(&place) {
            (sum.points.tried, sum.points.missed) = (sum.points.tried + 1, sum.points.missed + 1);
        }
    }
    sum.add_screening(screening, killed);
    Ok(sum.conclude(plan.found.len()))
}

/// Of a play with one real kill, or none, and any power cuts that follow it.
fn judge_kill(
    folder: &str,
    seen: &Evidence,
    judge: Judge,
) -> Result<ScenarioReport, EvidenceError> {
    let all = recoveries(seen);
    let (cuts, kills): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.follows_a_power_cut());
    let mut report = judge(folder, kills.first().map_or(seen, |kill| &kill.seen))?;
    let redactor = Redactor::for_scenario(seen);
    for (other, _) in cuts.iter().filter_map(|cut| judge_cut(cut, &all, &redactor, folder)) {
        let Some(own) = report.results.iter_mut().find(|own| own.requirement == other.requirement)
        else {
            continue;
        };
        match own.verdict {
            Verdict::Unsupported => *own = other,
            _ => absorb(own, other),
        }
    }
    Ok(report)
}

impl Sum<'_> {
    fn open(&self, played: &Try) -> Result<Evidence, EvidenceError> {
        let folder = self.out.join(&played.folder);
        let seen = Evidence::open(&folder)?;
        let is_it = seen.conditions().sweep == played.sweep;
        is_it
            .then_some(seen)
            .ok_or_else(|| EvidenceError::malformed(&folder, "it is that of another crash point"))
    }

    fn add_kill(&mut self, kill: &Try, judge: Judge) -> Result<(), EvidenceError> {
        let seen = self.open(kill)?;
        let (mut one, Self { whole, points, .. }) =
            (judge_kill(&kill.folder, &seen, judge)?, &mut *self);
        points.tried += 1;
        whole.duration_ms += one.duration_ms;
        whole.evidence.append(&mut one.evidence);
        let (Sweep::At(point), false) =
            (&kill.sweep, seen.has::<PointMissed>() || one.skipped.is_some())
        else {
            points.missed += 1;
            return Ok(());
        };
        points.reached += u64::from(seen.has::<Crashed>());
        one.results.iter_mut().for_each(|result| self.anyway.leave_out(result));
        self.points.failed += u64::from(one.verdict() == Verdict::Fail);
        blame(&mut one, point, &seen);
        if one.verdict() == Verdict::Fail && !std::mem::replace(&mut self.shows_a_point, true) {
            self.whole.leave_the_timeline();
            self.whole.timeline = std::mem::take(&mut one.timeline);
        } else {
            one.leave_the_timeline();
        }
        self.add_results(one.results);
        Ok(())
    }

    fn add_results(&mut self, results: Vec<RequirementResult>) {
        for other in results.into_iter().filter(|result| result.verdict != Verdict::Unsupported) {
            self.judged.extend(
                (!self.judged.contains(&other.requirement)).then(|| other.requirement.clone()),
            );
            let own =
                self.whole.results.iter_mut().find(|own| own.requirement == other.requirement);
            own.into_iter().for_each(|own| absorb(own, other.clone()));
        }
    }

    fn add_screening(&mut self, screening: Screening, killed: u64) {
        let counts =
            [("points.recoveries", screening.recoveries as u64), ("points.killed", killed)];
        self.whole.counts.extend(counts.map(|(name, count)| (name.to_owned(), count)));
        self.add_results(screening.passes);
        let is_unconfirmed = |own: &&mut RequirementResult| {
            is_of_power_cuts(&own.requirement)
                && own.verdict == Verdict::Pass
                && !screening.after_power_cuts.is_empty()
        };
        if let Some(own) = self.whole.results.iter_mut().find(is_unconfirmed) {
            let reason =
                "a recovery from a kept state failed, and none did after a real kill".to_owned();
            (own.verdict, own.reason) = (Verdict::Inconclusive, Some(reason));
        }
    }

    fn conclude(self, planned: usize) -> ScenarioReport {
        let Self { mut whole, points, judged, .. } = self;
        for result in whole.results.iter_mut().filter(|result| result.verdict == Verdict::Pass) {
            if points.reached == 0 || points.tried < planned as u64 {
                let reason = format!("{} of {planned} crash points were reached", points.reached);
                (result.verdict, result.reason) = (Verdict::Inconclusive, Some(reason));
            } else if !judged.contains(&result.requirement) {
                let reason = "it applies at none of the crash points that were tried".to_owned();
                (result.verdict, result.reason) = (Verdict::Unsupported, Some(reason));
            }
        }
        for result in whole.results.iter_mut().filter(|result| result.verdict != Verdict::Pass) {
            result.witness = None;
        }
        whole.set_crash_points(points);
        whole
    }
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
        let crash = if is_of_power_cuts(&result.requirement) { "a power cut" } else { "a kill" };
        for violation in &mut result.violations {
            violation.expected = format!("{}, after {crash} before {point}", violation.expected);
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

/// That a requirement does not apply at one point takes nothing from the others.
fn absorb(result: &mut RequirementResult, other: RequirementResult) {
    if other.verdict > result.verdict && other.verdict != Verdict::Unsupported {
        (result.verdict, result.reason) = (other.verdict, other.reason);
    }
    result.witness =
        result.witness.take().or(other.witness).filter(|_| result.verdict == Verdict::Pass);
    result.violations.extend(other.violations);
    if Violation::thin_out(&mut result.violations, VIOLATIONS_LISTED / 2) {
        result.reason = Some("of the later violations, one of each cause is listed".into());
    }
}
