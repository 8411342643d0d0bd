use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "no-terminal",
    "An attach is asked for where there is nothing to attach to, for each of the five reasons.",
    |stage| play(stage, story),
);

fn story(desk: &mut Desk) -> Story {
    let unknown = desk.material(Mode::Interactive);
    attach(desk, "a run that was never started", &unknown, Reason::UnknownNode)?;

    let (headless, _) = desk.fresh_run(Mode::Headless)?;
    attach(desk, "a headless run", &headless, Reason::ExecutorExposesNoInteractiveSession)?;

    let admitted = desk.material(Mode::Interactive);
    desk.kill_at(
        (DISPATCH, Side::Before),
        "a start that is killed before the dispatch",
        &admitted,
    )?;
    attach(desk, "a run that was only admitted", &admitted, Reason::InteractiveSessionNotStarted)?;

    let (interactive, run) = desk.fresh_run(Mode::Interactive)?;
    desk.remote.change(|state| state.offers_terminals = false);
    attach(
        desk,
        "a run whose provider has no terminals",
        &interactive,
        Reason::ProviderHasNoInteractiveContract,
    )?;
    desk.remote.change(|state| state.offers_terminals = true);

    desk.finish(&run, RunStatus::Completed)?;
    attach(desk, "a run that has ended", &interactive, Reason::NotLive)?;
    desk.destroy(&run)?;
    attach(desk, "a run whose environment is gone", &interactive, Reason::NotLive)
}

fn attach(desk: &mut Desk, what: &str, material: &Start, reason: Reason) -> Story {
    desk.ask(
        &format!("an attach to {what}"),
        &knock(&material.turn),
        ExpectedReply::Unavailable(reason),
    )
    .map(drop)
}
