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

/// Points by their places, each with the power cuts that are to follow a real kill there.
type Suspects = BTreeMap<usize, Vec<PowerCut>>;

#[derive(Default)]
pub struct Screening {
    /// By their places among the points that were found.
    pub(super) cleared: BTreeSet<usize>,
    pub(super) missed: BTreeSet<usize>,
    /// The points that need a real kill, whatever a power cut does there.
    suspects: BTreeSet<usize>,
    /// Where each cause was suspected after a power cut.
    pub(super) after_power_cuts: BTreeMap<String, Suspects>,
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
                self.suspects.insert(place);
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
        let alike = self.after_power_cuts.entry(Vec::from_iter(causes).join(" ")).or_default();
        if let Some(place) = place {
            alike.entry(place).or_default().push(cut);
        }
    }

    /// In the order of the points.
    pub fn kills(&self, plan: &Plan) -> Vec<Try> {
        let kill = |(place, cuts): (usize, Vec<PowerCut>)| {
            plan.kill_at(place, Some(cuts).filter(|cuts| !cuts.is_empty()))
        };
        self.to_confirm().into_iter().map(kill).collect()
    }

    /// A runner that syncs nothing fails at most points alike, so two points stand for each cause.
    /// The first shows where the fault starts. Where threads race, a real kill there may come just
    /// before it does, which the middle one is safe from.
    fn to_confirm(&self) -> Suspects {
        let mut chosen = Suspects::from_iter(self.suspects.iter().map(|it| (*it, Vec::new())));
        for alike in self.after_power_cuts.values() {
            let stands_for_all = |(rank, _): &(usize, _)| [0, alike.len() / 2].contains(rank);
            for (_, (place, cuts)) in alike.iter().enumerate().filter(stands_for_all) {
                chosen.entry(*place).or_default().extend(cuts);
            }
        }
        chosen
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

#[cfg(test)]
mod tests {
    use super::PowerCut::{Loses, Tears};
    use super::*;

    fn chosen(kills: &[usize], causes: Vec<Suspects>) -> Vec<(usize, Vec<PowerCut>)> {
        let screening = Screening {
            suspects: kills.iter().copied().collect(),
            after_power_cuts: ('a'..).map(String::from).zip(causes).collect(),
            ..Screening::default()
        };
        screening.to_confirm().into_iter().collect()
    }

    #[test]
    fn a_cause_is_confirmed_away_from_its_first_point_too() {
        let everywhere = (100..=200).map(|place| (place, vec![Loses, Tears])).collect();
        let both = vec![Loses, Tears];
        assert_eq!(chosen(&[], vec![everywhere]), [(100, both.clone()), (150, both)]);
    }

    #[test]
    fn a_point_gets_one_kill_with_the_cuts_of_each_of_its_causes() {
        let lost = Suspects::from([(3, vec![Loses])]);
        let torn = Suspects::from([(3, vec![Tears]), (9, vec![Tears])]);
        let expected = [(1, vec![]), (3, vec![Loses, Tears]), (9, vec![Tears])];
        assert_eq!(chosen(&[1, 3], vec![lost, torn]), expected);
    }
}
