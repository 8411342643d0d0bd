//! Which plays a sweep makes. That follows from sealed evidence, so none can be dropped unseen.

use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::{PowerCut, StateChange};
use runcert_harness::trace::{Point, Sweep};
use runcert_scenarios::steps::SessionKept;

/// The fewest and the most points of one replay, each of which costs about one recovery more.
const REPLAYED_TOGETHER: [usize; 2] = [8, 48];
/// A replay's recoveries come one after another, so a small sweep is split to keep the cores at work.
const REPLAYS_WANTED: usize = 8;

/// One play of a sweep, after the first.
#[derive(Clone)]
pub struct Try {
    pub sweep: Sweep,
    pub power_cuts: Option<Vec<PowerCut>>,
    pub folder: String,
}

pub struct Plan {
    pub found: Vec<Point>,
    /// How many of them come before the first turn has finished.
    early: usize,
    /// With none, each point that is tried gets a real kill.
    pub replays: Vec<Try>,
    pub kills: Vec<Try>,
    folder: String,
}

impl Plan {
    /// `survey` is the play that has listed the points, whose evidence is in `folder`.
    pub fn of(survey: &Evidence, folder: &str) -> Self {
        let whole = survey.story_is_whole().and_then(|()| Ok(survey.all::<StateChange>()?));
        let changes = whole.unwrap_or_default();
        let turn = survey.first::<SessionKept>().ok().flatten();
        let early =
            changes.partition_point(|it| turn.as_ref().is_none_or(|turn| it.line < turn.line));
        let found = changes.into_iter().map(|change| change.fact.point).collect();
        let mut plan = Self {
            found,
            early,
            replays: Vec::new(),
            kills: Vec::new(),
            folder: folder.to_owned(),
        };
        let (sweep, cuts) = (&survey.conditions().sweep, &survey.conditions().power_cuts);
        if *sweep == Sweep::All && cuts.is_some() {
            let replay = |(number, points): (usize, &[Point])| Try {
                sweep: Sweep::Replay(points.to_vec()),
                power_cuts: cuts.clone(),
                folder: format!("{folder}/replays/{number:04}"),
            };
            let [fewest, most] = REPLAYED_TOGETHER;
            let together = plan.found.len().div_ceil(REPLAYS_WANTED).clamp(fewest, most);
            plan.replays = (1..).zip(plan.found.chunks(together)).map(replay).collect();
            return plan;
        }
        // The points of a sample take the kinds of power cut in turn.
        let in_turn = |turn| {
            cuts.as_ref().map(|all| all.iter().cycle().skip(turn).take(1).copied().collect())
        };
        let mut chosen = sweep.choose(&plan.found, survey.conditions().seed);
        if cuts.is_some() {
            plan.include_a_late_point(&mut chosen);
        }
        let chosen = chosen.into_iter().enumerate();
        plan.kills = chosen.map(|(turn, place)| plan.kill_at(place, in_turn(turn))).collect();
        plan
    }

    /// Most files are touched at a runner's start, where a power cut has no finished turn to take.
    /// The middle one of the late points is late in the next play too.
    fn include_a_late_point(&self, chosen: &mut [usize]) {
        let all = self.found.len();
        if let Some(last) = chosen.iter_mut().max().filter(|last| **last < self.early)
            && self.early < all
        {
            *last = self.early.midpoint(all);
        }
    }

    pub(super) fn place_of(&self, point: &Point) -> Option<usize> {
        self.found.iter().position(|found| found == point)
    }

    pub fn kill_at(&self, place: usize, power_cuts: Option<Vec<PowerCut>>) -> Try {
        let folder = format!("{}/points/{:04}", self.folder, place + 1);
        Try { sweep: Sweep::At(self.found[place].clone()), power_cuts, folder }
    }
}
