//! Runs one silent command to a chosen end. The command line is the same for every end, so any
//! difference in what the model is told comes from the runner.

use runcert_harness::facts;
use runcert_harness::stage::Program;
use runcert_probe::CUE_FAILURE;
use serde::{Deserialize, Serialize};

use crate::prelude::*;

facts!(Fated = "fated");

/// How the command of `step` really ended.
#[derive(Serialize, Deserialize)]
pub struct Fated {
    pub step: u32,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Success,
    ExitCode,
    Signal,
    NoLaunch,
}

pub(super) fn run_to(stage: &mut Stage, fate: Fate) -> Story {
    let cue = match fate {
        Fate::Success => Some(CUE),
        Fate::ExitCode => Some(CUE_FAILURE),
        Fate::Signal => Some(Signal::SIGKILL),
        Fate::NoLaunch => None,
    };
    let mut command =
        stage.begin(ToolKind::Run, cue.map_or(Program::Missing, |_| Mode::Wait.into()))?;
    if let Some(cue) = cue {
        stage.await_launch(&mut command)?;
        stage.cue(&command, cue)?;
    }
    stage.await_result(&mut command)?;
    stage.record(&Fated { step: command.step, fate });
    Ok(())
}
