//! Lets a command's timeout pass, whichever of the two lawful things the runner does about it.

use runcert_harness::manifest::Timeout;

use crate::prelude::*;

pub fn backgrounds(stage: &Stage) -> bool {
    stage.manifest().behaviour.timeout == Timeout::Backgrounds
}

pub fn wait_out(stage: &mut Stage, command: &mut Handle) -> Story {
    stage.about_to_end(command, EndedBy::Timeout)?;
    if !backgrounds(stage) {
        stage.await_aftermath(command)?;
    }
    stage.await_result(command)
}

/// A command that was moved to the background is meant to live on, so the story ends it.
pub fn end_if_backgrounded(stage: &Stage, command: &Handle) -> Story {
    if backgrounds(stage) { stage.dismiss(command) } else { Ok(()) }
}
