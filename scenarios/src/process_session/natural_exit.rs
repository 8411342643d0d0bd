use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "natural-exit",
    summary: "Commands end by themselves: with success, with an exit code, and by a signal.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    player.play_all(
        [Fate::Success, Fate::Success, Fate::ExitCode, Fate::Signal].map(|fate| RunTo { fate }),
    )?;
    if player.has_background() {
        player.play_all([Start { probe: Mode::Brief }, EXPECT_EXIT, POLL_TO_END])?;
    }
    player.play(Answer).map(drop)
}
