use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "ignored-dotenv",
    summary: "Run a command in a project whose `.env` git ignores, then ask for the version.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::run_a_command_then(player, [Answer, AskForVersion])
}
