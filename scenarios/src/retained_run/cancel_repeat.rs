use runcert_harness::provider::retained::api::OperationStatus::{Accepted, Conflict, Replayed};

use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "cancel-repeat",
    "A cancel is repeated, also after a lost reply and a kill, and its operation id is used for other requests.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let (_, stopping) = rig.fresh_run(Mode::Headless)?;
    let cancel = rig.cancel(&stopping);
    rig.ask("a cancel", &cancel, ExpectedReply::CancelRepeat(Accepted))?;
    rig.ask(
        "its repeat, once the run has stopped",
        &cancel,
        ExpectedReply::CancelRepeat(Replayed),
    )?;

    let mut cancel = of_lingering_run(rig)?;
    rig.ask("a cancel of a run that lingers", &cancel, ExpectedReply::CancelRepeat(Accepted))?;
    cancel.operation.deadline_ms += 1;
    rig.ask("its repeat with another deadline", &cancel, ExpectedReply::CancelRepeat(Replayed))?;
    rig.ask(
        "its id with another reason",
        &with_another_reason(&cancel),
        ExpectedReply::CancelRepeat(Conflict),
    )?;
    let mut elsewhere = cancel.clone();
    elsewhere.operation.control_ref = rig.fresh_run(Mode::Headless)?.1;
    rig.ask("its id for another run", &elsewhere, ExpectedReply::CancelRepeat(Conflict))?;
    rig.ask("its repeat after the conflicts", &cancel, ExpectedReply::CancelRepeat(Replayed))?;

    let cancel = of_lingering_run(rig)?;
    let lost = Rule::always(CANCEL, Fault::LoseReply);
    rig.ask_despite(lost, "a cancel whose reply is lost", &cancel, ExpectedReply::Unsettled)?;
    rig.ask("the retry after a lost reply", &cancel, ExpectedReply::CancelRepeat(Accepted))?;
    rig.ask("the repeat of that retry", &cancel, ExpectedReply::CancelRepeat(Replayed))?;

    let cancel = of_lingering_run(rig)?;
    rig.kill_at((CANCEL, Side::After), "a cancel that is killed after its effect", &cancel)?;
    rig.ask(
        "another reason after the kill",
        &with_another_reason(&cancel),
        ExpectedReply::CancelRepeat(Conflict),
    )?;
    rig.ask("the retry after the kill", &cancel, ExpectedReply::CancelRepeat(Accepted)).map(drop)
}

/// A run that has not stopped yet would show a second effect.
fn of_lingering_run(rig: &mut Rig) -> Story<Cancel> {
    let (_, run) = rig.fresh_run(Mode::Headless)?;
    rig.at(&run, |run| run.on_cancel = OnCancel::Lingers)?;
    Ok(rig.cancel(&run))
}

fn with_another_reason(cancel: &Cancel) -> Cancel {
    Cancel { reason: "over budget".to_owned(), ..cancel.clone() }
}
