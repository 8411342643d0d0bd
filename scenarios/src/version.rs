//! Asks the runner for its version. It is no test, but a runner is never launched outside a cell.

use runcert_harness::manifest::{Door, Variables};

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: "runner",
    name: "version",
    summary: "Ask the runner for its version.",
    needs: &[],
    setup: Setup { doors: Doors::Own(Door::Headless), ..Setup::PLAIN },
    story,
};

fn story(stage: &mut Stage) -> Story {
    let Some(arguments) = stage.manifest.commands.version.clone() else { return Ok(()) };
    stage.program.control("version", &arguments, &Variables::default()).map(drop)
}
