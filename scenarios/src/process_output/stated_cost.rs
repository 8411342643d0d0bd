use runcert_harness::manifest::Variables;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "stated-cost",
    summary: "A model that the runner has no price for uses some tokens, and answers.",
    needs: &[Capability::Run, Capability::Cost],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let arguments = stage.manifest().cost.iter().flat_map(|cost| cost.unpriced_model.clone());
    stage.add_run_arguments(arguments.collect());
    stage.launch()?;
    stage.answer()?;
    if let Some(daemon) = stage.manifest().daemon.clone() {
        stage.control("status", &daemon.status, &Variables::default())?;
    }
    Ok(())
}
