use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "invalid-utf8",
    summary: "A command writes bytes that are not UTF-8.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([
        Prompt,
        begin_run(Mode::InvalidUtf8),
        AwaitProbe { sign: Sign::Launch },
        TimeResult { within: Limit::Step },
        AwaitResult,
        Answer,
    ])
}
