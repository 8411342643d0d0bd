use std::fs;
use std::os::unix::fs::symlink;

use super::facts::DiskBroken;
use super::prelude::*;
use super::records::Phase;

pub static SCENARIO: Scenario = scenario(
    "write-failure",
    "The folder of admission records goes away just before each of them is written.",
    |stage| play(stage, story),
);

fn story(desk: &mut Desk) -> Story {
    for mode in MODES {
        for (phase, after) in [
            (Phase::Intent, None),
            (Phase::Environment, Some(CREATE)),
            (Phase::Dispatched, Some(DISPATCH)),
        ] {
            let (material, due) = (desk.material(mode), ExpectedReply::StopsAtWrite(phase));
            let label = format!("a start that cannot write `{}`", phase.name(mode));
            if let Some(route) = after {
                desk.ask_through((route, Side::After), &label, &material, due, |desk, _, _| {
                    break_disk(desk)
                })?;
            } else {
                break_disk(desk)?;
                desk.ask(&label, &material, due)?;
            }
            desk.clear_admissions()?;
            fs::rename(&desk.set_aside, &desk.admissions)?;
            desk.ask(&format!("the replay of {label}"), &material, ExpectedReply::SameRun)?;
        }
    }
    Ok(())
}

/// Leaves a link to nowhere, as an unmounted volume does. A runner could undo a change of mode.
fn break_disk(desk: &Desk) -> Story {
    fs::create_dir_all(&desk.admissions)?;
    fs::rename(&desk.admissions, &desk.set_aside)?;
    symlink("unmounted/volume", &desk.admissions)?;
    desk.stage.coordinator.record(&DiskBroken {});
    Ok(())
}
