//! Which plays a sweep makes. That follows from sealed evidence, so none can be dropped unseen.

use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::{PowerCut, StateChange};
use runcert_harness::trace::{Point, Sweep};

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
    /// With none, each point that is tried gets a real kill.
    pub replays: Vec<Try>,
    pub kills: Vec<Try>,
    folder: String,
}

impl Plan {
    /// `survey` is the play that has listed the points, whose evidence is in `folder`.
    pub fn of(survey: &Evidence, folder: &str) -> Self {
        let whole = survey.story_is_whole().and_then(|()| Ok(survey.all::<StateChange>()?));
        let found = whole.into_iter().flatten().map(|change| change.fact.point).collect();
        let mut plan =
            Self { found, replays: Vec::new(), kills: Vec::new(), folder: folder.to_owned() };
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
        let chosen = sweep.choose(&plan.found, survey.conditions().seed).into_iter().enumerate();
        plan.kills = chosen.map(|(turn, place)| plan.kill_at(place, in_turn(turn))).collect();
        plan
    }

    pub fn kill_at(&self, place: usize, power_cuts: Option<Vec<PowerCut>>) -> Try {
        let folder = format!("{}/points/{:04}", self.folder, place + 1);
        Try { sweep: Sweep::At(self.found[place].clone()), power_cuts, folder }
    }
}
