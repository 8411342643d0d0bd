//! Stories that no suite holds: those that a user writes, and those that `runcert explore` makes up.
//!
//! A [`Step`] of theirs says what happens to the runner. The narrator adds the controls and the
//! looks that go with it, so that no story can expect the wrong thing of a runner.

mod commands;
mod drafts;
mod endings;
mod kinds;
mod narrator;
mod replies;
mod rules;
mod server;
mod step;

use serde::{Deserialize, Serialize};

pub use self::kinds::{Family, Kind};
pub use self::rules::{Standing, needs_of, playable_part};
pub use self::step::*;
use crate::prelude::{Capability, Scenario, Setup, Stage, Story};

pub static SCENARIO: Scenario = Scenario {
    suite: "explore",
    name: "stories",
    summary: "Play the steps of a story file, or those that `runcert explore` makes up.",
    needs: &[Capability::Run],
    // A call that is cut must be the probe's own command line.
    setup: Setup { launcher: Some(runcert_harness::manifest::Launcher::Direct), ..Setup::USUAL },
    story,
};

runcert_harness::facts! {
    StoryGiven = "story-given",
    StoryStep = "story-step",
}

#[derive(Serialize, Deserialize)]
pub struct StoryGiven {
    pub steps: Vec<Step>,
}

/// What follows belongs to this step, the first of which has the number 1.
#[derive(Serialize, Deserialize)]
pub struct StoryStep {
    pub number: usize,
    pub step: Step,
}

fn story(stage: &mut Stage) -> Story {
    let steps: Vec<Step> = serde_json::from_value(stage.job.steps.clone().into())?;
    stage.coordinator.record(&StoryGiven { steps: steps.clone() });
    stage.watch.copies_ledger = false;
    narrator::tell(stage, &steps)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reports_know_it_by_its_name() {
        assert_eq!(super::SCENARIO.full_name(), runcert_harness::report::STORIES);
    }
}
