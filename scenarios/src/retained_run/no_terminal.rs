use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "no-terminal",
    "An attach is asked for where there is nothing to attach to, for each of the five reasons.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let unknown = rig.material(Mode::Interactive);
    attach(rig, "a run that was never started", &unknown, Reason::UnknownNode)?;

    let (headless, _) = rig.fresh_run(Mode::Headless)?;
    attach(rig, "a headless run", &headless, Reason::ExecutorExposesNoInteractiveSession)?;

    let admitted = rig.material(Mode::Interactive);
    rig.kill_at((DISPATCH, Side::Before), "a start that is killed before the dispatch", &admitted)?;
    attach(rig, "a run that was only admitted", &admitted, Reason::InteractiveSessionNotStarted)?;

    let (interactive, run) = rig.fresh_run(Mode::Interactive)?;
    rig.remote.change(|state| state.offers_terminals = false);
    attach(
        rig,
        "a run whose provider has no terminals",
        &interactive,
        Reason::ProviderHasNoInteractiveContract,
    )?;
    rig.remote.change(|state| state.offers_terminals = true);

    rig.finish(&run, RunStatus::Completed)?;
    attach(rig, "a run that has ended", &interactive, Reason::NotLive)?;
    rig.destroy(&run)?;
    attach(rig, "a run whose environment is gone", &interactive, Reason::NotLive)
}

fn attach(rig: &mut Rig, what: &str, material: &Start, reason: Reason) -> Story {
    rig.ask(
        &format!("an attach to {what}"),
        &knock(&material.turn),
        ExpectedReply::Unavailable(reason),
    )
    .map(drop)
}
