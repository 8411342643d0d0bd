use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "stderr",
    summary: "Commands write a line to stderr, and succeed or fail. One writes 4 MB there before any stdout.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let line = |fails| Mode::Stderr { fails };
    player.play_all([Prompt, Run { probe: line(false) }, Run { probe: line(true) }])?;
    if player.has_background() {
        // The two streams may reach the runner in either order, so both get a moment to.
        player.play_all([Start { probe: line(false) }, AwaitProbe { sign: Sign::Exit }, Settle])?;
        player.play_all([PollUntil { until: Until::LastLine }, POLL_TO_END])?;
    }
    super::run_at_length(player, Mode::StderrFlood { bytes: 4 << 20 })?;
    player.play(Answer).map(drop)
}
