use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "many-launches",
    summary: "Launch the runner 12 times in one HOME, each time for one command.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// Enough for a cache to fill, and for a runner that keeps its last ten logs to level off.
const LAUNCHES: usize = 12;

fn story(player: &mut Player) -> Story {
    for _ in 0..LAUNCHES {
        player.play_all([
            NewTask,
            Prompt,
            Run { probe: Mode::Brief },
            FinishTurn,
            Close,
            WeighTemp,
        ])?;
    }
    Ok(())
}
