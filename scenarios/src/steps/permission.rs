//! The person who approves or denies a side effect.

use runcert_harness::evidence::facts::ToolCall;
use runcert_harness::manifest::Door;
use runcert_harness::model::Handle;
use runcert_harness::stage::{Stage, Story};

use super::requests::{answer_permission, expect};

pub(super) fn await_request(stage: &mut Stage, command: &Handle) -> Story<bool> {
    Ok(action_for(stage, command, true)?.is_some())
}

/// A runner that does not ask gets no answer.
pub(super) fn decide(stage: &mut Stage, command: &Handle, approved: bool) -> Story {
    let action = action_for(stage, command, true)?;
    answer(stage, command, action, approved)
}

/// For a call that is made again: a launch may stem from the first, and so tells nothing.
pub(super) fn approve_again(stage: &mut Stage, command: &Handle) -> Story {
    let action = action_for(stage, command, false)?;
    answer(stage, command, action, true)
}

fn answer(stage: &mut Stage, command: &Handle, action: Option<String>, approved: bool) -> Story {
    let Some((action, call)) = action.zip(command.pending.as_ref()) else { return Ok(()) };
    answer_permission(stage, call.number, &action, approved)
}

/// The action that waits for the pending call, or `None` if the runner went on without asking.
fn action_for(stage: &mut Stage, command: &Handle, launch_tells: bool) -> Story<Option<String>> {
    // An editor may be asked about a mere read too.
    let may_ask =
        |call: &&ToolCall| call.kind.has_side_effect() || stage.manifest.driver == Door::Acp;
    let call = command.pending.as_ref().filter(may_ask);
    let Some(call) = call.filter(|_| stage.manifest.asks_permission()) else { return Ok(None) };
    let what = format!("the request to approve step {} ({})", call.number, call.kind);
    let (mut is_first_look, limit) = (true, stage.coordinator.step_limit());
    expect(stage, &what, limit, |stage| {
        let launched =
            call.launch.is_some() && !stage.watch.probes.processes(command.number).is_empty();
        let went_on = launch_tells && launched || stage.model.is_asked();
        let action =
            stage.driver.permission_request(std::mem::take(&mut is_first_look) || went_on)?;
        Ok((went_on || action.is_some()).then_some(action))
    })
}
