use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "split-character",
    summary: "A command writes one character in two halves, with a read or a poll between them.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let first_half = || AwaitProbe { sign: Sign::Output };
    // Nothing shows when a runner has read from a pipe, so it is given a moment to.
    player.play_all([
        Prompt,
        begin_run(Mode::SplitCharacter),
        first_half(),
        Settle,
        Cue,
        AwaitResult,
    ])?;
    if player.has_background() {
        player.play_all([Start { probe: Mode::SplitCharacter }, first_half(), Poll, Cue])?;
        player.play_all(super::POLL_FOR_LAST_WORDS)?;
    }
    player.play(Answer).map(drop)
}
