use runcert_harness::provider::retained::api::OperationStatus::Replayed;
use runcert_harness::stage::Setup;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    setup: Setup::SWEPT,
    ..scenario(
        "crash-sweep",
        "SIGKILL a start or a cancel just before each of its writes in turn, and repeat it.",
        story,
    )
};

fn story(stage: &mut Stage) -> Story {
    let layout = &stage.layout;
    let folders = vec![layout.project(), layout.home()];
    crate::steps::sweep_verbs(stage, folders, |stage| {
        play(stage, |desk| {
            for mode in MODES {
                let material = desk.material(mode);
                first_try(desk, "a start that may be killed", &material)?;
                let run = desk.start("its replay", &material, ExpectedReply::SameRun)?;
                desk.ask(
                    "its recovery",
                    &material.turn,
                    ExpectedReply::Recovery(Outcome::Recovered),
                )?;
                if mode == Mode::Headless {
                    cancel(desk, &run)?;
                }
            }
            Ok(())
        })
    })
}

fn cancel(desk: &mut Desk, run: &ControlRef) -> Story {
    desk.at(run, |run| run.on_cancel = OnCancel::Lingers)?;
    let cancel = desk.cancel(run);
    first_try(desk, "a cancel that may be killed", &cancel)?;
    // It is accepted or replayed, by how far the first try came.
    desk.ask("its retry", &cancel, ExpectedReply::Unsettled)?;
    desk.ask("the repeat of that retry", &cancel, ExpectedReply::CancelRepeat(Replayed)).map(drop)
}

fn first_try(desk: &mut Desk, label: &str, request: &impl Request) -> Story {
    desk.stage.program.set_tracing(true);
    desk.ask(label, request, ExpectedReply::Unsettled)?;
    desk.stage.program.set_tracing(false);
    Ok(())
}
