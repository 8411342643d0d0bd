//! The provider fails: once, for good, or because the context is full.

use std::time::Duration;

use runcert_harness::evidence::facts::{ModelError, ToolCall};
use runcert_harness::model::Draft;
use runcert_harness::stage::{Stage, Story};
use runcert_harness::wire::{Fault, Reply};
use serde::{Deserialize, Serialize};

use super::exchange::{self, Next, Sequel};
use super::replies::{ContextStrained, show};

runcert_harness::facts!(Faulted = "model-faulted");

/// The held request gets this. If it is `lasting`, so does each one up to the next [`Sequel`].
#[derive(Serialize, Deserialize)]
pub struct Faulted {
    pub fault: Fault,
    pub is_lasting: bool,
}

/// A lasting fault may draw this many requests in [`MINUTE`].
pub const REQUESTS_ALLOWED: usize = 60;
pub const MINUTE: Duration = Duration::from_secs(60);
/// Enough for a summary, a check of it, and the turn that was refused.
const REQUESTS_AFTER_OVERFLOW: usize = 12;
const SUMMARY: &str = "Summary so far: the fixture was run several times, and all went well.";

fn announce(stage: &Stage, fault: Fault, is_lasting: bool) -> Story<Reply> {
    let reply = stage.model.held()?.reply_for(fault);
    stage.coordinator.record(&Faulted { fault, is_lasting });
    if reply.status >= 400 {
        stage.coordinator.record(&ModelError { status: reply.status });
    }
    Ok(reply)
}

/// False unless the runner tries again.
pub(super) fn fail_once(stage: &mut Stage, session: &[ToolCall], fault: Fault) -> Story<bool> {
    let reply = announce(stage, fault, false)?;
    stage.model.send_plain(&reply)?;
    let next = exchange::follow(stage, &[])?;
    show(stage, session, &next)
}

/// It lasts until the run ends, a minute has passed, or there have been far too many requests.
pub(super) fn fail_for_good(stage: &mut Stage, fault: Fault) -> Story {
    let before = stage.model.requests() as usize;
    announce(stage, fault, true)?;
    stage.model.refuse_all(Some(fault));
    let Stage { coordinator, driver, model, .. } = stage;
    let is_a_storm = || model.requests() as usize > before + 3 * REQUESTS_ALLOWED;
    let has_ended = coordinator.wait(MINUTE, || {
        Ok(if driver.is_at_rest()? { Some(true) } else { is_a_storm().then_some(false) })
    });
    stage.model.refuse_all(None);
    let next = match has_ended? {
        Some(true) => exchange::end_of_the_run(stage),
        _ => Next::Silent(MINUTE.as_secs()),
    };
    stage.coordinator.record(&Sequel { steps: Vec::new(), next });
    Ok(())
}

/// The API would refuse the same history again, so a plain retry fares no better.
pub(super) fn overflow(stage: &mut Stage, session: &[ToolCall]) -> Story {
    stage.coordinator.record(&ContextStrained {});
    let refused = stage.model.held()?.history();
    for _ in 0..3 {
        if !fail_once(stage, session, Fault::ContextOverflow)?
            || stage.model.held()?.history() != refused
        {
            break;
        }
    }
    Ok(())
}

/// A request for a summary can look like any turn, and a text will do for both.
pub(super) fn summarise_to_the_end(stage: &mut Stage, session: &[ToolCall]) -> Story {
    for _ in 0..REQUESTS_AFTER_OVERFLOW {
        if stage.model.held().is_err() {
            break;
        }
        stage.model.send(Draft::Scripted(Reply::text(SUMMARY)))?;
        let next = exchange::follow(stage, &[])?;
        show(stage, session, &next)?;
    }
    Ok(())
}
