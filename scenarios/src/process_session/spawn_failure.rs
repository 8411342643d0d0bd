use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "spawn-failure",
    summary: "The model asks for a program that does not exist.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    player.play_all([Fate::Success, Fate::Success, Fate::NoLaunch].map(|fate| RunTo { fate }))?;
    if player.can(Capability::Ledger) && player.has_background() {
        player.play_all([
            Begin { tool: ToolKind::Start, probe: None },
            ExpectStatus { status: ProcessStatus::Failed },
            AwaitResult,
        ])?;
    }
    player.play(Answer).map(drop)
}
