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
    player.play(Prompt)?;
    [Deny, Approve]
        .into_iter()
        .try_for_each(|decision| crate::deciding::ask_and(player, tool, decision))?;
    player.play(AwaitProbe { sign: Sign::Launch })?;
    if player.has_background() {
        player.play_all([EXPECT_EXIT, POLL_TO_END])?;
    }
    player.play(Answer).map(drop)
}
