use super::replies::brief;
use crate::prelude::*;
use crate::steps::Dress;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "context-overflow",
    summary: "After several commands the API says that the context is full: by its own error, and by the usage that it reports.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// How many calls each reply has. Wherever a runner cuts by a count of messages, in one of these
/// sessions that falls between a call and its result.
const SESSIONS: [&[usize]; 3] = [&[1, 1, 1, 1, 1, 1], &[1, 2, 1, 2, 3], &[3, 1, 1, 2, 1]];

fn story(player: &mut Player) -> Story {
    for (number, replies) in SESSIONS.into_iter().enumerate() {
        let by_usage = number + 1 == SESSIONS.len();
        player.play(StartOver)?;
        for (place, count) in replies.iter().enumerate() {
            // With the text, there is more than a runner keeps as recent.
            let is_crowded = by_usage && place + 1 == replies.len();
            let dress = Dress { kilobytes: Some(24), is_crowded, ..Dress::default() };
            player.play_all([EnsureTurn, brief(*count, dress)])?;
        }
        player.play_all((!by_usage && player.has_turn()).then_some(Overflow))?;
        player.play(SummariseToTheEnd)?;
    }
    player.play(WrapUp).map(drop)
}
