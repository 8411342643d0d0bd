use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "export",
    summary: "Run a command, then have the runner export the session.",
    needs: &[Capability::Run, Capability::Export],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::run_a_command_then(player, [Answer, Export])
}
