use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sigterm",
    summary: "The runner gets SIGTERM between two turns; in another launch, while it waits for the model.",
    needs: &[Capability::Run, Capability::Terminal],
    setup: Setup::TERMINAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let end = [Kill { signal: Signal::Sigterm }, AwaitLaunchsEnd, Abandon];
    player.play_all([Prompt, Answer].into_iter().chain(end.clone()))?;
    player.play_all([StartOver].into_iter().chain(end))
}
