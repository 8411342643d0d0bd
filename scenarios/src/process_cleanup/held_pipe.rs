use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "held-pipe",
    summary: "A command exits, and a detached child of it still holds its stdout.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([
        Prompt,
        begin_run(Mode::HoldPipe),
        AwaitProbe { sign: Sign::PipeHolder },
        Cue,
        TimeResult { within: Limit::Grace },
        // Whether the holder is cleaned up is the business of the other scenarios.
        Dismiss,
        AwaitResult,
        Answer,
    ])
}
