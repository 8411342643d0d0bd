//! Cancels and answers: each has its effect once for an operation id.

use std::io;

use super::api::{Acknowledgement, AnswerOrder, CancelOrder, Effect, OperationStatus, RunStatus};
use super::{Handled, OnCancel, Run, State};
use crate::project::token;
use crate::provider::{Answer, ProviderCall};

pub(super) fn cancel(state: &mut State, call: &ProviderCall) -> Handled {
    let order: CancelOrder = call.parse()?;
    once(state.called_run(call)?, order.operation_id, |run, acknowledgement| {
        acknowledgement.effect = match run.on_cancel {
            OnCancel::Stops => run.end(RunStatus::Cancelled).map(|()| Some(Effect::Cancelled))?,
            OnCancel::Lingers => Some(Effect::CancelRequested),
            OnCancel::Rejects => return Ok(OperationStatus::Rejected),
        };
        run.state.cancels += 1;
        run.state.proof = Some(token(40));
        acknowledgement.proof.clone_from(&run.state.proof);
        Ok(OperationStatus::Accepted)
    })
}

pub(super) fn answer(state: &mut State, call: &ProviderCall) -> Handled {
    let AnswerOrder { operation_id, interaction_id, answer } = call.parse()?;
    once(state.called_run(call)?, operation_id, |run, _| {
        let mut asked =
            run.state.events.iter().filter_map(|event| event.fields.get("interactionId"));
        if !asked.any(|id| *id == interaction_id) {
            return Ok(OperationStatus::Rejected);
        }
        run.process.write(&format!("{answer}\n"))?;
        run.state.answers.push(answer);
        Ok(OperationStatus::Accepted)
    })
}

fn once(
    run: &mut Run,
    operation_id: String,
    act: impl FnOnce(&mut Run, &mut Acknowledgement) -> io::Result<OperationStatus>,
) -> Handled {
    if let Some(earlier) = run.accepted.get(&operation_id) {
        return Ok(Answer::ok(earlier));
    }
    let ids = run.state.dispatch.ids.clone();
    let mut acknowledgement = Acknowledgement {
        operation_id: operation_id.clone(),
        session_id: ids.session_id,
        execution_id: ids.execution_id,
        status: OperationStatus::AlreadyTerminal,
        effect: None,
        proof: None,
    };
    if run.is_running() {
        acknowledgement.status = act(run, &mut acknowledgement)?;
    }
    if acknowledgement.status == OperationStatus::Accepted {
        run.accepted.insert(operation_id, acknowledgement.clone());
    }
    Ok(Answer::ok(acknowledgement))
}
