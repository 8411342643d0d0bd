use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "soak",
    summary: "Run 100 commands in one turn.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

/// Long enough for a pool of connections to fill, which is no leak.
const WARM_UP: u32 = 50;
const COMMANDS: u32 = 100;

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    for _ in 0..WARM_UP {
        stage.run(Mode::Brief)?;
    }
    let warm = stage.usage()?;
    stage.record(&warm);
    for _ in WARM_UP..COMMANDS {
        stage.run(Mode::Brief)?;
    }
    stage.wait(stage.scaled(GRACE), |stage| {
        Ok(stage.usage()?.growth_since(&warm).is_empty().then_some(()))
    })?;
    stage.record(&stage.usage()?);
    stage.answer()
}
