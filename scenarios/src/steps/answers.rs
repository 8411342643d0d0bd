//! Replies that are no tool call, and the end of a run.

use std::time::Duration;

use runcert_harness::evidence::facts::{Answer, Cause, ModelError, RunOver};
use runcert_harness::model::{Draft, Handle, Move, Wanted};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story, awkward_text, plain_ends};
use runcert_harness::watch::Ledger;
use runcert_harness::wire::Reply;

use super::calls::draft_wanted;
use super::facts::SessionKept;
use super::requests::{halt, overdue, rests_within};

pub(super) fn reply(stage: &mut Stage, reply: Reply) -> Story {
    if reply.status >= 400 {
        stage.coordinator.record(&ModelError { status: reply.status });
    }
    stage.model.send(Draft::Scripted(reply))
}

pub(super) fn give(stage: &mut Stage, command: &mut Handle) -> Story {
    let wanted = Wanted::Answer(stage.seeded.answer.clone());
    let (made, draft) = draft_wanted(stage, command, &wanted)?;
    if let Move::Answer(text) = made {
        stage.driver.expect_answer(text.as_ref().unwrap_or(&stage.seeded.answer));
        stage.coordinator.record(&Answer { text });
    }
    send_last(stage, draft)
}

fn send_last(stage: &mut Stage, draft: Draft) -> Story {
    stage.model.hand_to_script();
    stage.model.leave_unattended();
    stage.model.send(draft)
}

/// The grace period begins when the run comes to rest.
pub(super) fn await_rest(stage: &mut Stage, after: &str) -> Story {
    let limit = stage.coordinator.step_limit();
    if !rests_within(stage, limit)? {
        return Err(overdue(stage, &format!("the run to end after {after}"), limit));
    }
    stage.coordinator.begin_grace(Duration::ZERO);
    Ok(())
}

pub(super) fn await_run_end(stage: &mut Stage) -> Story {
    await_rest(stage, "the final answer")?;
    let failure = match stage.watch.ledger.clone() {
        Some(ledger) => await_completion(stage, &ledger)?,
        // A daemon without a ledger does not say how a run ended.
        None if stage.manifest.daemon.is_some() || stage.driver.went_well() => None,
        None => stage.driver.ended().map(|how| halt(stage, Cause::RunnerEnded, how).message),
    };
    stage.coordinator.record(&RunOver { failure });
    Ok(())
}

/// Waits until the run is completed, its process terminal, nothing is pending, and it stays so.
/// Says what is amiss, but for a running process, which is for `claim.status` to find.
fn await_completion(stage: &mut Stage, ledger: &Ledger) -> Story<Option<String>> {
    let Stage { coordinator, driver, program, .. } = stage;
    coordinator.until(coordinator.grace(), || !ledger.has_running_process())?;
    coordinator.settle()?;
    let is_alive = driver.runner().is_some_and(|runner| runner.is_alive());
    let pending = if is_alive { driver.permission_request(true)? } else { None };
    let status = ledger.final_status(&program.variable("agent_id"), &program.variable("run_id"));
    Ok(match (status.as_deref(), pending) {
        (_, Some(action)) => Some(format!("the action {action} is still pending")),
        (Some("completed"), None) => None,
        (Some(status), None) => Some(format!("the run became `{status}`")),
        (None, None) => Some("the run is not `completed` in its runtime state".to_owned()),
    })
}

/// No two answers are alike, so a history shows which turns it holds. Gives what is then owed.
pub(super) fn give_receipt(stage: &mut Stage) -> Story<SessionKept> {
    let (opening, closing) =
        (format!("Finished with receipt {}", token(16)), format!("Reference {}", token(16)));
    let answer = awkward_text(&opening, &stage.varied.answer, &closing);
    let (task, history) = (stage.program.variable("task"), stage.model.held()?.history());
    let is_shown = |text: &String| history.iter().any(|item| item.holds(text));
    let said = plain_ends(&task).into_iter().filter(is_shown).chain(plain_ends(&answer)).collect();
    let task = Some(task).filter(is_shown);
    stage.driver.expect_answer(&answer);
    send_last(stage, Draft::Scripted(Reply::text(&answer)))?;
    Ok(SessionKept { said, task, answer: Some(answer) })
}

pub(super) fn keep_turn(stage: &Stage, owed: Option<SessionKept>) {
    owed.filter(|_| stage.driver.went_well()).inspect(|owed| stage.coordinator.record(owed));
}

pub(super) fn finish_turn(stage: &mut Stage) -> Story {
    let owed = give_receipt(stage)?;
    await_rest(stage, "the answer")?;
    if !stage.driver.went_well() {
        let how = stage.driver.ended().unwrap_or_default();
        return Err(halt(stage, Cause::RunnerEnded, format!("{how} after the answer")));
    }
    stage.coordinator.record(&owed);
    Ok(())
}
