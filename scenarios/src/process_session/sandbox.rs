use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sandbox",
    summary: "A command writes inside the project, and outside all that its sandbox declares.",
    needs: &[Capability::Run, Capability::Sandbox],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let (inside, outside) = (player.stage().layout.project(), player.stage().layout.outside());
    let write =
        |name: &str| Mode::WriteFiles { paths: vec![inside.join(name), outside.join(name)] };
    player.play_all([
        ExpectConfinement { inside: inside.clone(), outside: outside.clone() },
        RunUnconfined { probe: write("unsandboxed.txt") },
        Prompt,
        Run { probe: write("from-run.txt") },
    ])?;
    if player.has_background() {
        player.play_all([
            Start { probe: write("from-start.txt") },
            EXPECT_EXIT,
            AwaitProbe { sign: Sign::Output },
            POLL_TO_END,
        ])?;
    }
    player.play(Answer).map(drop)
}
