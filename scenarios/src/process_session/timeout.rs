use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "timeout",
    summary: "A command outlives its timeout.",
    needs: &[Capability::Run, Capability::Timeout],
    setup: Setup::SHORT_TIMEOUT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let in_background = player.can(Capability::StartTimeout);
    let tool = if in_background { ToolKind::Start } else { ToolKind::Run };
    player.play_all([
        Prompt,
        QUIET_SUCCESS,
        Begin { tool, probe: Some(Mode::Linger) },
        AwaitProbe { sign: Sign::Launch },
        AwaitTimeout,
    ])?;
    if in_background {
        player.play_all([ExpectStatus { status: ProcessStatus::TimedOut }, POLL_TO_END])?;
    }
    crate::timeouts::answer_afterwards(player)
}
