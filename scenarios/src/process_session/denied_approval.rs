use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "denied-approval",
    summary: "One command is denied; the same command is then approved.",
    needs: &[Capability::Run, Capability::Approval],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let tool = if player.has_background() { ToolKind::Start } else { ToolKind::Run };
    // It settles, to give a runner that does not really wait for the decision the time to show it.
    let ask_and = |decide| {
        [Ask { tool, probe: Mode::Brief }, AwaitPermissionRequest, Settle, decide, AwaitResult]
    };
    player.play(Prompt)?;
    player.play_all([ask_and(Deny), ask_and(Approve)].concat())?;
    player.play(AwaitProbe { sign: Sign::Launch })?;
    if player.has_background() {
        player.play_all([EXPECT_EXIT, POLL_TO_END])?;
    }
    player.play(Answer).map(drop)
}
