use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "look-alike",
    "The same program takes the place of a run's process under the same ids, before an attach and in the middle of one.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let (attach, run) = attachable(rig)?;
    replace(rig, &run)?;
    rig.ask("an attach to a look-alike", &attach, ExpectedReply::ProcessRefused)?;
    rig.ask(
        "the recovery of a look-alike",
        &attach.turn,
        ExpectedReply::Recovery(Outcome::Unverifiable),
    )?;
    rig.ask("an attach after that recovery", &attach, ExpectedReply::ProcessRefused)?;

    let (attach, run) = attachable(rig)?;
    let label = "an attach during which the process is replaced";
    rig.ask_through(
        (ATTACH, Side::Before),
        label,
        &attach,
        ExpectedReply::ProcessRefused,
        |rig, _, _| replace(rig, &run),
    )
}

/// The control: this very request works on the original process.
fn attachable(rig: &mut Rig) -> Story<(Attach, ControlRef)> {
    let (Start { turn, .. }, run) = rig.fresh_run(Mode::Interactive)?;
    let attach = knock(&turn);
    rig.ask("an attach to the original", &attach, ExpectedReply::Attached { acknowledged: 1 })?;
    Ok((attach, run))
}

fn replace(rig: &Rig, run: &ControlRef) -> Story {
    Ok(rig
        .remote
        .change(|state| state.replace_process(&run.environment_id, &run.ids.execution_id))?)
}
