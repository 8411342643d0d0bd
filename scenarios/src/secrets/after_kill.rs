use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "after-kill",
    summary: "Run a command, then SIGKILL the runner, so that it cannot tidy up.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::run_a_command_then(player, [KILL])
}
