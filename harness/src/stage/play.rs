//! One scenario, from the seeding of its project to its last fact.

use std::io;

use runcert_probe::Shape;

use super::closing::{close, never_worked};
use super::opening::open;
use super::variety::as_suits;
use super::{Scenario, Stage, Story, apply_overlay};
use crate::cell::{Cell, Job, Process, check_room, watch_disk};
use crate::evidence::facts::{Cause, Finished, Halt, NeverWorked, Probe, Skipped};
use crate::manifest::Overlay;
use crate::project::{Look, Project};

/// Plays a scenario in the cell that this process is the init of.
pub fn play(scenario: &Scenario, job: Job, mut cell: Cell) -> io::Result<()> {
    let varied = scenario.setup.variety.draw(job.conditions.seed, &scenario.full_name());
    let varied = as_suits(job.conditions.manifest.driver, varied);
    cell.layout.rename_project(&varied.folder)?;
    let recorder = cell.recorder.clone();
    watch_disk(cell.layout.clone(), recorder.clone());
    let probe = job.installed.binaries.probe();
    let project = Project::lay_out(&cell.layout.project(), &probe, scenario.setup.dotenv)?;
    let (mut stage, underway) = open(scenario.setup, varied, job, cell, project)?;
    let lure_files = stage.project.lures.iter().filter_map(|lure| lure.file.as_ref());
    let lure_files = lure_files.map(|file| stage.project.root.join(file)).collect();
    stage.watch.disk.accept_lures_in(lure_files);
    let (bystander, committed) = underway.join().expect("neither panics");
    let closed = bystander.and_then(|bystander| {
        prepare(&mut stage, &bystander.1, &committed?)?;
        let told = (scenario.story)(&mut stage).inspect_err(|halt| match halt.cause {
            cause @ (Cause::Host | Cause::NotOffered) => recorder
                .record(&Skipped { reason: halt.message.clone(), by_host: cause == Cause::Host }),
            _ => recorder.record(halt),
        });
        if never_worked(&stage, &told) {
            recorder.record(&NeverWorked {});
        }
        close(&mut stage, told.is_ok(), bystander)
    });
    if let Err(halt) = closed {
        recorder.record(&halt);
    }
    check_room(&stage.layout, &recorder);
    stage.program.close_output();
    recorder.record(&Finished {});
    // This process ends now, and taking the stage apart would only wake its threads.
    std::mem::forget(stage);
    Ok(())
}

/// Returns once the bystander runs.
fn prepare(stage: &mut Stage, bystander: &Process, committed: &Look) -> Story {
    stage.program.caller.stand_in(bystander.clone());
    committed.record(&stage.coordinator.recorder);
    apply_overlay(stage, &Overlay::default())?;

    let runs =
        || stage.watch.probes.reported(Probe::HARNESS, |report| report.shape == Shape::Bystander);
    match stage.coordinator.until(stage.coordinator.step_limit(), runs)? {
        true => Ok(()),
        false => Err(Halt::new(Cause::Harness, "the probe does not run in the cell")),
    }
}
