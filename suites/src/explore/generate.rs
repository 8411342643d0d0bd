//! Makes up stories from a seed. Each draws on a random few of the kinds of step, since a story with
//! all of them seldom does any one thing twice, and leans toward pairs of kinds that none before had.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use runcert_scenarios::stories::{
    Family, File, Gate, Kind, Lingering, Phase, Signal, Standing, Step,
};

const LENGTHS: std::ops::RangeInclusive<usize> = 3..=12;
/// The chances that a story has a family, and then each kind of it.
const OF_A_FAMILY: f64 = 0.3;
const OF_A_KIND: f64 = 0.5;
/// Its pairs are soon all tried, and yet most faults show only after an answer or a resume.
const OF_THE_BACKBONE: f64 = 0.3;
/// A background command is gone with its turn, so what can be done with one must follow it soon.
const OF_A_FOLLOW_UP: f64 = 0.7;
/// Of this many steps that are drawn, the one with the most new pairs is taken.
const DRAWS: usize = 3;
const NAMES: [&str; 3] = ["first", "second", "third"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Story {
    /// For its text and its launch.
    pub seed: u64,
    pub steps: Vec<Step>,
}

pub(crate) struct Generator {
    kinds: Vec<Kind>,
    has_logs: bool,
    rng: StdRng,
    /// For each kind, whether each has come after it in some story.
    tried: Vec<Vec<bool>>,
}

/// A story in the making.
#[derive(Default)]
struct Draft {
    steps: Vec<Step>,
    kinds: Vec<usize>,
    standing: Standing,
}

impl Generator {
    pub(crate) fn new(kinds: Vec<Kind>, has_logs: bool, seed: u64) -> Self {
        let tried = vec![vec![false; kinds.len()]; kinds.len()];
        Self { kinds, has_logs, rng: StdRng::seed_from_u64(seed), tried }
    }

    fn swarm(&mut self) -> Vec<usize> {
        let mut chosen = Vec::new();
        let all = Vec::from_iter(self.kinds.iter().enumerate());
        for family in all.chunk_by(|a, b| a.1.family == b.1.family) {
            if family[0].1.family != Family::Backbone && self.rng.random_bool(OF_A_FAMILY) {
                chosen.extend(
                    family.iter().map(|it| it.0).filter(|_| self.rng.random_bool(OF_A_KIND)),
                );
            }
        }
        let all = || 0..self.kinds.len();
        let pairs = all().flat_map(|first| all().map(move |second| [first, second]));
        let untried = pairs.clone().filter(|[first, second]| !self.tried[*first][*second]);
        chosen.extend(
            untried.choose(&mut self.rng).or(pairs.choose(&mut self.rng)).into_iter().flatten(),
        );
        // Some kinds can only follow another.
        let enablers = chosen.iter().filter_map(|kind| match self.kinds[*kind].sample {
            Step::Poll { .. } | Step::Send { .. } | Step::Stop { .. } => {
                Some(Step::Start { name: String::new(), command: Lingering::Service })
            }
            Step::Damage { .. } => Some(Step::Kill { signal: Signal::Kill, at: Gate::Request }),
            _ => None,
        });
        let enablers = Vec::from_iter(enablers.filter_map(|step| self.place_of(&step)));
        chosen.extend(enablers);
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }

    fn place_of(&self, sample: &Step) -> Option<usize> {
        self.kinds.iter().position(|kind| kind.sample == *sample)
    }

    /// A step of this kind, with the rest of its choices made.
    fn instance(&mut self, kind: usize, standing: &Standing) -> Step {
        let (mut step, rng) = (self.kinds[kind].sample.clone(), &mut self.rng);
        match &mut step {
            Step::Start { name, .. } => {
                let mut free =
                    NAMES.into_iter().filter(|free| standing.commands().all(|it| it != free));
                free.next().unwrap_or(NAMES[0]).clone_into(name);
            }
            Step::Poll { name } | Step::Send { name } | Step::Stop { name } => {
                *name = standing.commands().choose(rng).cloned().unwrap_or_default();
            }
            Step::Edit { file, .. } => {
                let files = [File::Plain, File::Crlf, File::Bom, File::Executable, File::Symlink];
                *file = files[rng.random_range(0..2 * files.len()).saturating_sub(files.len())];
            }
            Step::KillAtWrite { nth, from, logs_only, .. }
            | Step::FailWrite { nth, from, logs_only, .. } => {
                *logs_only = self.has_logs && rng.random();
                // Some runners make five changes in a turn, and some five hundred.
                let most: f64 = if *logs_only { 10.0 } else { 60.0 };
                *nth = most.powf(rng.random()) as u32;
                *from = [Phase::Resume, Phase::Command, Phase::Command, Phase::Answer]
                    [rng.random_range(0..4)];
            }
            _ => {}
        }
        step
    }

    /// Adds a step of one of these kinds, if any can come now.
    fn extend(&mut self, draft: &mut Draft, kinds: &[usize]) -> bool {
        let playable = Vec::from_iter(kinds.iter().filter_map(|&kind| {
            let step = self.instance(kind, &draft.standing);
            Some((kind, draft.standing.after(&step).ok()?, step))
        }));
        let news =
            |kind: usize| draft.kinds.iter().filter(|earlier| !self.tried[**earlier][kind]).count();
        let drawn = (0..DRAWS).filter_map(|_| playable.choose(&mut self.rng));
        let Some((kind, standing, step)) = drawn.max_by_key(|it| news(it.0)).cloned() else {
            return false;
        };
        draft.kinds.iter().for_each(|earlier| self.tried[*earlier][kind] = true);
        draft.kinds.push(kind);
        draft.steps.push(step);
        draft.standing = standing;
        true
    }
}

impl Iterator for Generator {
    type Item = Story;

    fn next(&mut self) -> Option<Story> {
        let [backbone, background] = [Family::Backbone, Family::Background].map(|family| {
            Vec::from_iter((0..self.kinds.len()).filter(|kind| self.kinds[*kind].family == family))
        });
        let resume = Vec::from_iter(self.place_of(&Step::Resume {}));
        let anew = Vec::from_iter(self.place_of(&Step::NewSession {}));
        let (swarm, mut draft) = (self.swarm(), Draft::default());
        for _ in 0..self.rng.random_range(LENGTHS) {
            let follows_up =
                draft.standing.commands().next().is_some() && self.rng.random_bool(OF_A_FOLLOW_UP);
            let _ = follows_up && self.extend(&mut draft, &background)
                || !self.rng.random_bool(OF_THE_BACKBONE) && self.extend(&mut draft, &swarm)
                || backbone
                    .choose(&mut self.rng)
                    .is_some_and(|kind| self.extend(&mut draft, &[*kind]))
                || self.extend(&mut draft, &backbone)
                || self.extend(&mut draft, &anew);
        }
        // What a fault has done shows at a resume, and what that has done at the next.
        for _ in 0..usize::from(draft.standing.is_down()) + usize::from(self.rng.random_bool(0.6)) {
            self.extend(&mut draft, &resume);
        }
        Some(Story { seed: self.rng.random::<u32>().into(), steps: draft.steps })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn stories(seed: u64) -> impl Iterator<Item = Story> {
        Generator::new(Kind::all(), true, seed)
    }

    #[test]
    fn the_seed_alone_chooses_the_stories() {
        assert!(stories(1).take(20).eq(stories(1).take(20)));
        assert!(stories(1).take(20).ne(stories(2).take(20)));
    }

    #[test]
    fn each_story_has_few_kinds_and_all_together_have_every_kind_and_most_pairs() {
        let all = Kind::all().len();
        assert_eq!(BTreeSet::from_iter(Kind::all().into_iter().map(|kind| kind.name)).len(), all);
        for seed in 0..3 {
            let (mut kinds, mut pairs, mut repeats) = (BTreeSet::new(), BTreeSet::new(), 0);
            for story in stories(seed).take(300) {
                let own = Vec::from_iter(story.steps.iter().map(Step::kind));
                for (place, kind) in own.iter().enumerate() {
                    pairs
                        .extend(own[place + 1..].iter().map(|later| (kind.clone(), later.clone())));
                }
                repeats += usize::from(BTreeSet::from_iter(&own).len() < own.len());
                kinds.extend(own);
            }
            assert_eq!(kinds.len(), all);
            assert!(
                pairs.len() * 10 > all * all * 6 && repeats > 200,
                "{}, {repeats}",
                pairs.len()
            );
        }
    }
}
