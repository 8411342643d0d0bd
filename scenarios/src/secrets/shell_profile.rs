use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "shell-profile",
    summary: "Run a command for a user whose shell profile exports a secret.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(SeedShellProfile)?;
    super::run_a_command_then(player, [Answer])
}
