use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "awkward-text",
    summary: "The task, a command's output and the answer hold every kind of awkward text. Then commands write lines that no cut leaves whole.",
    needs: &[Capability::Run],
    setup: Setup::ALL_TEXT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, RecallTask, Run { probe: Mode::Brief }])?;
    for probe in [false, true].map(|shifted| Mode::LongLine { shifted }) {
        super::run_at_length(player, probe.clone())?;
        if player.has_background() {
            player.play_all([
                Start { probe },
                Settle,
                PollUntil { until: Until::AnyOutput },
                Dismiss,
            ])?;
        }
    }
    player.play(Answer).map(drop)
}
