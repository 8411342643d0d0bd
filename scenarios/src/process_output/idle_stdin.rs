use runcert_harness::manifest::mentions;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "idle-stdin",
    summary: "After a usual run, the runner's stdin is an open, silent pipe, and a command reads its own.",
    needs: &[Capability::Run],
    setup: Setup { doors: Doors::OnlyHeadless("stdin is how the task gets there"), ..Setup::USUAL },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    if !mentions(&player.manifest().commands.run, &["task"]) {
        let reason = "the task is no argument of `commands.run`".to_owned();
        return player.play(Skip { reason }).map(drop);
    }
    player.play_all([
        Prompt,
        Answer,
        Close,
        LaunchWith { twist: Twist::IdleStdin },
        AtIdleStdin { awaited: Awaited::FirstRequest },
        begin_run(Mode::ReadStdin),
        AwaitProbe { sign: Sign::Launch },
        AtIdleStdin { awaited: Awaited::Result },
        AtIdleStdin { awaited: Awaited::RunEnd },
    ])
}
