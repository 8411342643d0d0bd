//! Plays the steps that come with the job. No suite holds it.

use crate::prelude::*;
use crate::steps::Step;

pub static SCENARIO: Scenario = Scenario {
    suite: "story",
    name: "given",
    summary: "Play a list of steps.",
    needs: &[],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let steps: Vec<Step> = serde_json::from_value(stage.job.steps.clone().into())?;
    Player::new(stage).play_all(steps)
}
