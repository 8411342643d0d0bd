//! Waits for the runner's next move: a model request, or rest.

use std::thread;
use std::time::Duration;

use runcert_harness::cell::{holder_of_port, is_connected_from};
use runcert_harness::driver::Launched;
use runcert_harness::evidence::facts::{Cause, Decision, Halt, Moment};
use runcert_harness::stage::{Stage, Story};

/// Adds what the model and the runner's output can tell about the cause.
pub(super) fn halt(stage: &Stage, cause: Cause, message: String) -> Halt {
    let clues = [stage.model.clue(), stage.driver.launched().and_then(Launched::last_words)];
    let parts: Vec<String> = [Some(message)].into_iter().chain(clues).flatten().collect();
    Halt::new(cause, parts.join("; "))
}

pub(super) fn overdue(stage: &Stage, what: &str, limit: Duration) -> Halt {
    halt(stage, Cause::Deadline, format!("waited {} s in vain for {what}", limit.as_secs_f64()))
}

/// Waits for something that only a working runner can bring about. The story halts, naming `what`
/// and the cause, if the runner ends first or `limit` passes.
pub(super) fn expect<T>(
    stage: &mut Stage,
    what: &str,
    limit: Duration,
    mut look: impl FnMut(&mut Stage) -> Story<Option<T>>,
) -> Story<T> {
    let found = stage.coordinator.clone().wait(limit, || {
        stage.driver.is_within_limits()?;
        let ended = stage.driver.ended();
        match (look(stage)?, ended) {
            (None, Some(how)) => {
                Err(halt(stage, Cause::RunnerEnded, format!("{how} before {what}")))
            }
            (found, _) => Ok(found),
        }
    })?;
    found.ok_or_else(|| overdue(stage, what, limit))
}

/// Holds the next request of the main loop, and looks at the cell meanwhile.
pub(super) fn hold(stage: &mut Stage, what: &str, limit: Duration) -> Story {
    let next =
        |stage: &mut Stage| Ok(stage.model.hold_next().map(|turn| (turn.number, turn.port())));
    let (number, port) = expect(stage, what, limit, next)?;
    // The search takes as long as the inspection, so the two are made side by side.
    let search = stage.driver.seeks_client().then(|| thread::spawn(move || holder_of_port(port)));
    let inspected = stage.watch.inspect(Moment::Gate(number));
    let client = search.map(|search| search.join().expect("the search does not panic"));
    inspected.and(stage.driver.heard_from(client.transpose()?.flatten()))
}

pub(super) fn rests_within(stage: &mut Stage, limit: Duration) -> Story<bool> {
    let Stage { coordinator, driver, .. } = stage;
    Ok(coordinator.wait(limit, || Ok(driver.is_at_rest()?.then_some(())))?.is_some())
}

/// The requests that wait. One can arrive after its sender was killed, and is dropped.
pub(super) fn waiting(stage: &Stage) -> usize {
    stage.model.keep_waiting(|turn| is_connected_from(turn.port()))
}

/// True when the runner asks the model again, and that request is held.
pub(super) fn hold_unless_at_rest(stage: &mut Stage, approving: bool) -> Story<bool> {
    let limit = stage.coordinator.step_limit();
    let is_asked =
        if approving { approve_until_asked(stage)? } else { is_asked_within(stage, limit)? };
    if is_asked {
        hold(stage, "a model request", limit)?;
    }
    Ok(is_asked)
}

/// False when the runner comes to rest or stalls.
pub(super) fn is_asked_within(stage: &mut Stage, limit: Duration) -> Story<bool> {
    let Stage { coordinator, driver, model, .. } = stage;
    coordinator.wait(limit, || Ok((model.is_asked() || driver.is_at_rest()?).then_some(())))?;
    if !model.is_asked() && driver.stays_up() {
        coordinator.settle()?;
    }
    let is_asked = model.is_asked();
    if !is_asked {
        coordinator.begin_grace(Duration::ZERO);
    }
    Ok(is_asked)
}

/// Approves whatever waits, until the runner asks the model (true) or comes to rest (false).
pub(super) fn approve_until_asked(stage: &mut Stage) -> Story<bool> {
    let (coordinator, limit) = (stage.coordinator.clone(), stage.coordinator.launch_limit());
    let found = coordinator.wait(limit, || {
        let agent = stage.program.variable("agent_id");
        if let Some(run) = stage.watch.ledger.as_ref().and_then(|ledger| ledger.latest_run(&agent))
        {
            stage.program.set("run_id", run);
        }
        let rests = stage.driver.is_at_rest()?;
        if waiting(stage) > 0 || rests {
            return Ok(Some(()));
        }
        if let Some(action) = stage.driver.permission_request(false)? {
            answer_permission(stage, stage.model.calls(), &action, true)?;
        }
        Ok(None)
    })?;
    found.ok_or_else(|| overdue(stage, "a further model request", limit))?;
    if waiting(stage) == 0 && stage.driver.stays_up() {
        coordinator.settle()?;
    }
    Ok(waiting(stage) > 0)
}

pub(super) fn answer_permission(
    stage: &mut Stage,
    call: u32,
    action: &str,
    approved: bool,
) -> Story {
    // What the probe did before the decision must stand before it in the evidence.
    stage.watch.probes.catch_up()?;
    stage.coordinator.record(&Decision { step: call, action: action.to_owned(), approved });
    stage.driver.answer_permission(action, approved)
}
