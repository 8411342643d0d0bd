use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "turn",
    summary: "Type two tasks, each of which takes a command.",
    needs: &[Capability::Run, Capability::Terminal],
    setup: Setup::TERMINAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let command = || Run { probe: Mode::Brief };
    player.play_all([
        Prompt,
        RecallTask,
        command(),
        FinishTurn,
        NewTask,
        FollowUp,
        command(),
        Answer,
    ])
}
