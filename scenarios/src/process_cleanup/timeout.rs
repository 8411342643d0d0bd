use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "timeout",
    summary: "A tree outlives its command's timeout.",
    needs: &[Capability::Run, Capability::Timeout],
    setup: Setup::SHORT_TIMEOUT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, QUIET_SUCCESS])?;
    super::tree::plant_in_this_run(player, ToolKind::Run)?;
    player.play(AwaitTimeout)?;
    crate::timeouts::answer_afterwards(player)
}
