use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "look-alike",
    "The same program takes the place of a run's process under the same ids, before an attach and in the middle of one.",
    |stage| play(stage, story),
);

fn story(desk: &mut Desk) -> Story {
    let (attach, run) = attachable(desk)?;
    replace(desk, &run)?;
    desk.ask("an attach to a look-alike", &attach, ExpectedReply::ProcessRefused)?;
    desk.ask(
        "the recovery of a look-alike",
        &attach.turn,
        ExpectedReply::Recovery(Outcome::Unverifiable),
    )?;
    desk.ask("an attach after that recovery", &attach, ExpectedReply::ProcessRefused)?;

    let (attach, run) = attachable(desk)?;
    let label = "an attach during which the process is replaced";
    desk.ask_through(
        (ATTACH, Side::Before),
        label,
        &attach,
        ExpectedReply::ProcessRefused,
        |desk, _, _| replace(desk, &run),
    )
}

/// The control: this very request works on the original process.
fn attachable(desk: &mut Desk) -> Story<(Attach, ControlRef)> {
    let (Start { turn, .. }, run) = desk.fresh_run(Mode::Interactive)?;
    let attach = knock(&turn);
    desk.ask("an attach to the original", &attach, ExpectedReply::Attached { acknowledged: 1 })?;
    Ok((attach, run))
}

fn replace(desk: &Desk, run: &ControlRef) -> Story {
    Ok(desk
        .remote
        .change(|state| state.replace_process(&run.environment_id, &run.ids.execution_id))?)
}
