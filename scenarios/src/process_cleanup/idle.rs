use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "idle",
    summary: "After a command, keep the runner waiting for the model.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// The command comes first, since a loop that spins on its closed pipe begins only then.
fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, Run { probe: Mode::Brief }, Idle, Answer])
}
