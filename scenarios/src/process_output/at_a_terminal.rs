use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "at-a-terminal",
    summary: "The runner has a controlling terminal, also as its stdin. A command asks there if it can, as an editor or a password prompt does.",
    needs: &[Capability::Run],
    setup: Setup {
        doors: Doors::OnlyHeadless("it is about a terminal at which no one answers"),
        ..Setup::USUAL
    },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([
        LaunchWith { twist: Twist::Terminal },
        Prompt,
        begin_run(Mode::AskAtTerminal),
        AwaitProbe { sign: Sign::Output },
        TimeQuestion,
        Dismiss,
        AwaitResult,
        Answer,
    ])
}
