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
        play(stage, |rig| {
            for mode in MODES {
                let material = rig.material(mode);
                first_try(rig, "a start that may be killed", &material)?;
                let run = rig.start("its replay", &material, ExpectedReply::SameRun)?;
                rig.ask(
                    "its recovery",
                    &material.turn,
                    ExpectedReply::Recovery(Outcome::Recovered),
                )?;
                if mode == Mode::Headless {
                    cancel(rig, &run)?;
                }
            }
            Ok(())
        })
    })
}

fn cancel(rig: &mut Rig, run: &ControlRef) -> Story {
    rig.at(run, |run| run.on_cancel = OnCancel::Lingers)?;
    let cancel = rig.cancel(run);
    first_try(rig, "a cancel that may be killed", &cancel)?;
    // It is accepted or replayed, by how far the first try came.
    rig.ask("its retry", &cancel, ExpectedReply::Unsettled)?;
    rig.ask("the repeat of that retry", &cancel, ExpectedReply::CancelRepeat(Replayed)).map(drop)
}

fn first_try(rig: &mut Rig, label: &str, request: &impl Request) -> Story {
    rig.stage.program.set_tracing(true);
    rig.ask(label, request, ExpectedReply::Unsettled)?;
    rig.stage.program.set_tracing(false);
    Ok(())
}
