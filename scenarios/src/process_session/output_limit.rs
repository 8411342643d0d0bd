use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "output-limit",
    summary: "A background process writes more than the runner's limit, and stays.",
    needs: &[Capability::Start, Capability::Poll, Capability::OutputLimit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let bytes = player.manifest().behaviour.output_limit.unwrap_or_default().saturating_mul(2);
    player.play(Prompt)?;
    player.play_all(player.can(Capability::Run).then_some(QUIET_SUCCESS))?;
    player.play_all([
        Start { probe: Mode::Flood { bytes, linger: true } },
        ExpectStatus { status: ProcessStatus::OutputLimitExceeded },
        ExpectEnd { by: EndedBy::OutputLimit },
        Cue,
        // A runner may read only when it is polled.
        POLL_TO_END,
        AwaitAftermath,
        Answer,
    ])
}
