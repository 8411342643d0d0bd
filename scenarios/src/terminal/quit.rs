use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "quit",
    summary: "After a turn, press the keys that quit.",
    needs: &[Capability::Run, Capability::Terminal],
    setup: Setup::TERMINAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, Run { probe: Mode::Brief }, Answer, Close])
}
