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

fn story(rig: &mut Rig) -> Story {
    for mode in MODES {
        for (phase, after) in [
            (Phase::Intent, None),
            (Phase::Environment, Some(CREATE)),
            (Phase::Dispatched, Some(DISPATCH)),
        ] {
            let (material, due) = (rig.material(mode), ExpectedReply::StopsAtWrite(phase));
            let label = format!("a start that cannot write `{}`", phase.name(mode));
            if let Some(route) = after {
                rig.ask_through((route, Side::After), &label, &material, due, |rig, _, _| {
                    break_disk(rig)
                })?;
            } else {
                break_disk(rig)?;
                rig.ask(&label, &material, due)?;
            }
            rig.clear_admissions()?;
            fs::rename(&rig.set_aside, &rig.admissions)?;
            rig.ask(&format!("the replay of {label}"), &material, ExpectedReply::SameRun)?;
        }
    }
    Ok(())
}

/// Leaves a link to nowhere, as an unmounted volume does. A runner could undo a change of mode.
fn break_disk(rig: &Rig) -> Story {
    fs::create_dir_all(&rig.admissions)?;
    fs::rename(&rig.admissions, &rig.set_aside)?;
    symlink("unmounted/volume", &rig.admissions)?;
    rig.stage.coordinator.record(&DiskBroken {});
    Ok(())
}
