//! Drops steps, and makes them plain, for as long as a story still shows what it did.

use std::thread;

use runcert_scenarios::stories::{Step, playable_part};

/// Gives a story of which no one step can be dropped. `shows` is asked about several at once, and
/// `improved` hears of each better one.
pub(super) fn shrink(
    mut steps: Vec<Step>,
    shows: impl Fn(&[Step]) -> bool + Sync,
    mut improved: impl FnMut(&[Step]),
) -> Vec<Step> {
    loop {
        steps = drop_steps(steps, &shows, &mut improved);
        let Some(plainer) =
            (0..steps.len()).filter_map(|place| plain_at(&steps, place)).find(|it| shows(it))
        else {
            return steps;
        };
        improved(&plainer);
        steps = plainer;
    }
}

/// A step may be needed only to begin a session or to end a turn, and would then take the blame.
fn plain_at(steps: &[Step], place: usize) -> Option<Vec<Step>> {
    let is_plain = matches!(steps[place], Step::Answer {} | Step::Resume {});
    let plainer = [&steps[..place], &[Step::Answer {}], &steps[place + 1..]].concat();
    (!is_plain).then(|| playable_part(plainer))
}

fn drop_steps(
    mut steps: Vec<Step>,
    shows: impl Fn(&[Step]) -> bool + Sync,
    mut improved: impl FnMut(&[Step]),
) -> Vec<Step> {
    let mut size = steps.len().div_ceil(2);
    while steps.len() > 1 {
        let without = |chunks: &[usize]| {
            let kept = steps.chunks(size).enumerate().filter(|(chunk, _)| !chunks.contains(chunk));
            playable_part(kept.flat_map(|(_, steps)| steps.to_vec()).collect())
        };
        let can_go =
            |chunks: &[usize]| Some(without(chunks)).is_some_and(|it| !it.is_empty() && shows(&it));
        let can_go = &can_go;
        let idle: Vec<usize> = thread::scope(|scope| {
            let chunks = 0..steps.len().div_ceil(size);
            let tries =
                Vec::from_iter(chunks.map(|it| scope.spawn(move || can_go(&[it]).then_some(it))));
            tries.into_iter().filter_map(|it| it.join().expect("a play does not panic")).collect()
        });
        // Each can go by itself, and most often all can.
        let halvings = std::iter::successors(Some(idle.len()), |count| Some(count / 2));
        match halvings
            .take_while(|count| *count > 0)
            .find(|count| *count == 1 || can_go(&idle[..*count]))
        {
            Some(count) => {
                steps = without(&idle[..count]);
                improved(&steps);
                size = size.min(steps.len().div_ceil(2));
            }
            None if size == 1 => break,
            None => size = size.div_ceil(2),
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use runcert_scenarios::stories::Kind;

    use super::*;
    use crate::explore::Generator;

    #[test]
    fn a_step_that_only_begins_the_session_becomes_an_answer() {
        let story = vec![Step::Write {}, Step::RunSeveral {}, Step::Resume {}];
        let left = shrink(story, |steps| steps.contains(&Step::Resume {}), |_| ());
        assert_eq!(left, [Step::Answer {}, Step::Resume {}]);
    }

    #[test]
    fn what_is_left_can_be_played_shows_the_fault_and_does_not_without_any_one_step() {
        for story in Generator::new(Kind::all(), true, 3).take(60) {
            // The fault takes two of the story's steps, in their order.
            let (first, second) =
                (story.steps[0].kind(), story.steps[story.steps.len() / 2].kind());
            let shows = |steps: &[Step]| {
                assert_eq!(playable_part(steps.to_vec()), steps);
                let mut kinds = steps.iter().map(Step::kind);
                kinds.any(|kind| kind == first) && kinds.any(|kind| kind == second)
            };
            let mut lengths = vec![story.steps.len()];
            let left = shrink(story.steps.clone(), shows, |steps| lengths.push(steps.len()));
            assert!(shows(&left) && left.len() <= 4, "{left:?}");
            assert!(lengths.is_sorted_by(|a, b| a >= b) && lengths.last() == Some(&left.len()));
            for place in 0..left.len() {
                assert!(!shows(&playable_part([&left[..place], &left[place + 1..]].concat())));
            }
        }
    }
}
