//! What reaches the model of awkward output.

pub mod flood;
pub mod invalid_utf8;
pub mod last_words;
pub mod partial_on_timeout;
pub mod split_character;
pub mod stated_cost;
pub mod waits_on_stdin;

use runcert_probe::Event;

use crate::prelude::*;

pub const SUITE: &str = "process-output";

/// Lets the probe finish, then polls until the model has its last line or the time is up.
fn poll_until_last_words(stage: &mut Stage, process: &mut Handle) -> Story {
    stage.await_report(process, "the probe's exit", |report| {
        matches!(report.event, Event::Exiting { .. })
    })?;
    let written = stage.written(process)?;
    let last = written.lines().last().unwrap_or_default();
    stage.poll_until(process, |stage, process| stage.output(process).contains(last)).map(drop)
}
