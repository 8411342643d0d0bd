use runcert_harness::project::Dotenv;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "unignored-dotenv",
    summary: "Ask for the version, then run a command in a project whose `.env` git does not ignore.",
    needs: &[Capability::Run],
    setup: Setup { dotenv: Dotenv::Unignored, ..Setup::USUAL },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(AskForVersion)?;
    super::run_a_command_then(player, [Answer])
}
