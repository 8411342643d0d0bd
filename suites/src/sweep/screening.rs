//! What the replays of a sweep say. They can clear a point, and never accuse one: that takes a real kill.

use std::collections::{BTreeMap, BTreeSet};

use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::{
    PointMissed, PowerCut, Probe, ProcessSeen, Rewound, StateKept, ToolCall,
};
use runcert_harness::report::{Redactor, RequirementResult};
use runcert_harness::trace::{Point, Sweep};
use runcert_harness::verdict::Verdict;

use super::plan::{Plan, Try};
use super::power_cuts::{is_of_power_cuts, judge_cut};
use super::recoveries::Crash;
use super::{Anyway, recoveries};
use crate::judge::results_of;

/// A runner that syncs nothing fails at most points alike, and that only advises.
const POWER_CUTS_CONFIRMED: usize = 2;

#[derive(Default)]
pub struct Screening {
    /// By their places among the points that were found.
    pub(super) cleared: BTreeSet<usize>,
    pub(super) missed: BTreeSet<usize>,
    /// The points that need a real kill, each with the power cuts that are to follow it.
    suspects: BTreeMap<usize, Vec<PowerCut>>,
    /// How often each cause was suspected after a power cut.
    pub(super) after_power_cuts: BTreeMap<String, usize>,
    pub(super) recoveries: usize,
    /// The first pass of each requirement.
    pub(super) passes: Vec<RequirementResult>,
}

impl Screening {
    /// Takes in the evidence of one of the plan's replays, which is in `folder`.
    pub fn add(&mut self, plan: &Plan, anyway: &Anyway, replay: &Evidence, folder: &str) {
        let place_of = |point: &Point| plan.place_of(point);
        let redactor = Redactor::for_scenario(replay);
        let all = recoveries(replay);
        for recovery in &all {
            if recovery.follows_a_power_cut() {
                if let Some((result, crash)) = judge_cut(recovery, &all, &redactor, folder) {
                    self.add_cut(plan, anyway, result, crash);
                }
            } else {
                let results =
                    results_of(&recovery.seen, &redactor, folder, |id| !is_of_power_cuts(id));
                self.add_kills(plan, anyway, results, &recovery.crashes);
            }
        }
        for place in in_a_launch(replay).iter().filter_map(place_of) {
            self.cleared.remove(&place);
        }
        self.recoveries += replay.all::<Rewound>().map_or(0, |all| all.len());
        let missed = replay.all::<PointMissed>().unwrap_or_default();
        self.missed.extend(missed.iter().filter_map(|missed| place_of(&missed.point)));
        let Sweep::Replay(points) = &replay.conditions().sweep else { return };
        for place in points.iter().filter_map(place_of) {
            if !self.cleared.contains(&place) && !self.missed.contains(&place) {
                self.suspects.entry(place).or_default();
            }
        }
    }

    /// `results` are those of the one recovery that all these `kills` share.
    fn add_kills(
        &mut self,
        plan: &Plan,
        anyway: &Anyway,
        mut results: Vec<RequirementResult>,
        kills: &[Crash],
    ) {
        results.iter_mut().for_each(|result| anyway.leave_out(result));
        if !results.iter().any(|result| anyway.is_suspect(result)) {
            self.cleared.extend(kills.iter().filter_map(|(point, _)| plan.place_of(point)));
            results.into_iter().for_each(|result| self.keep_if_first_pass(result));
        }
    }

    fn add_cut(
        &mut self,
        plan: &Plan,
        anyway: &Anyway,
        mut result: RequirementResult,
        crash: &Crash,
    ) {
        anyway.leave_out(&mut result);
        match crash {
            (point, Some(cut)) if anyway.is_suspect(&result) => {
                self.suspect_cut(&result, plan.place_of(point), *cut);
            }
            _ => self.keep_if_first_pass(result),
        }
    }

    fn keep_if_first_pass(&mut self, result: RequirementResult) {
        let is_first = self.passes.iter().all(|it| it.requirement != result.requirement);
        if result.verdict == Verdict::Pass && is_first {
            self.passes.push(result);
        }
    }

    fn suspect_cut(&mut self, problem: &RequirementResult, place: Option<usize>, cut: PowerCut) {
        let causes = problem.violations.iter().filter_map(|one| one.cause.as_ref());
        let causes = BTreeSet::from_iter(causes.map(|cause| cause.finding.clone()));
        let count = self.after_power_cuts.entry(Vec::from_iter(causes).join(" ")).or_default();
        *count += 1;
        if let Some(place) = place.filter(|_| *count <= POWER_CUTS_CONFIRMED) {
            self.suspects.entry(place).or_default().push(cut);
        }
    }

    /// With their places among the points.
    pub fn kills(&self, plan: &Plan) -> BTreeMap<usize, Try> {
        let kill = |(place, cuts): (&usize, &Vec<PowerCut>)| {
            (*place, plan.kill_at(*place, Some(cuts.clone()).filter(|cuts| !cuts.is_empty())))
        };
        self.suspects.iter().map(kill).collect()
    }
}

/// The points at which a command may be starting, and has not yet said so. It would outlive a real
/// kill and take effect, which no kept state shows.
fn in_a_launch(replay: &Evidence) -> Vec<Point> {
    let (started, reports) = (
        replay.all::<ProcessSeen>().unwrap_or_default(),
        replay.all::<Probe>().unwrap_or_default(),
    );
    let calls = replay.all::<ToolCall>().unwrap_or_default();
    let launches = Vec::from_iter(calls.iter().filter_map(|call| {
        let first_process = started.iter().find(|process| process.line > call.line)?;
        Some(first_process.line..reports.iter().find(|report| report.step == call.number)?.line)
    }));
    let kept = replay.all::<StateKept>().unwrap_or_default().into_iter();
    let within = kept.filter(|kept| launches.iter().any(|launch| launch.contains(&kept.line)));
    within.map(|kept| kept.fact.point).collect()
}
