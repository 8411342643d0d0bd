use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "soak",
    summary: "Run 100 commands in one turn.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// Long enough for a pool of connections to fill, which is no leak.
const WARM_UP: usize = 50;
const COMMANDS: usize = 100;

fn story(player: &mut Player) -> Story {
    let commands = |count| vec![Run { probe: Mode::Brief }; count];
    player.play_all(
        [
            vec![Prompt],
            commands(WARM_UP),
            vec![Measure],
            commands(COMMANDS - WARM_UP),
            vec![MeasureAtRest, Answer],
        ]
        .concat(),
    )
}
