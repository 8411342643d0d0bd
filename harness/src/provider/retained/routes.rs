//! Environments, executions and their events.

use std::sync::PoisonError;

use serde_json::json;

use super::api::{Create, Dispatch, Environment, Mode, Offer, Session, Teardown};
use super::{EnvironmentState, Handled, NAME, Remote, Run, State};
use crate::lock::locked;
use crate::provider::{Answer, ProviderCall};

pub(super) fn offer(state: &mut State, _: &ProviderCall) -> Handled {
    Ok(Answer::ok(Offer { name: NAME.to_owned(), interactive: state.offers_terminals }))
}

pub(super) fn create(state: &mut State, call: &ProviderCall) -> Handled {
    let create: Create = call.parse()?;
    let mut existing = state.environments.iter().filter(|found| !found.destroyed);
    if let Some(found) =
        existing.find(|found| found.created_from.idempotency_key == create.idempotency_key)
    {
        return Ok(described(found));
    }
    let id = state.next_environment_id(&create.idempotency_key);
    let created = EnvironmentState { id, created_from: create, destroyed: false };
    let answer = described(&created);
    state.environments.push(created);
    Ok(answer)
}

pub(super) fn environment(state: &mut State, call: &ProviderCall) -> Handled {
    Ok(described(state.called_environment(call)?))
}

fn described(environment: &EnvironmentState) -> Answer {
    let idempotency_key = environment.created_from.idempotency_key.clone();
    Answer::ok(Environment { environment_id: environment.id.clone(), idempotency_key })
}

pub(super) fn destroy(state: &mut State, call: &ProviderCall) -> Handled {
    let environment_id = state.called_environment(call)?.id.clone();
    state.destroy(&environment_id)?;
    Ok(Answer::ok(Teardown { environment_id, destroyed: true }))
}

pub(super) fn session(state: &mut State, call: &ProviderCall) -> Handled {
    let environment = state.called_environment(call)?;
    let mut inside =
        state.runs.iter().map(|run| &run.state).filter(|run| run.environment_id == environment.id);
    let latest = inside.rfind(|run| run.dispatch.ids.session_id == call.parameter("session"));
    let latest = latest.ok_or_else(|| Answer::error(404, "session_not_found"))?;
    Ok(Answer::ok(Session { boundary: latest.boundary.clone() }))
}

pub(super) fn dispatch(state: &mut State, call: &ProviderCall) -> Handled {
    let environment_id = state.called_environment(call)?.id.clone();
    let dispatch: Dispatch = call.parse()?;
    if let Some(run) = state.run(&environment_id, &dispatch.ids.execution_id) {
        return Ok(Answer::ok(run.execution()));
    }
    if dispatch.mode == Mode::Interactive && !state.offers_terminals {
        return Ok(Answer::error(400, "not_interactive"));
    }
    let plan = state.plans.get(&dispatch.prompt).cloned();
    let prompt = format!("{}\n", dispatch.prompt);
    let mut run = Run::launch(&state.launcher, &environment_id, dispatch)?;
    run.process.write(&prompt)?;
    plan.map_or(Ok(()), |plan| run.follow(plan))?;
    let answer = Answer::ok(run.execution());
    state.runs.push(run);
    Ok(answer)
}

pub(super) fn execution(state: &mut State, call: &ProviderCall) -> Handled {
    Ok(Answer::ok(state.called_run(call)?.execution()))
}

pub(super) fn receipt(state: &mut State, call: &ProviderCall) -> Handled {
    let run = state.called_run(call)?;
    let usd = run.billed_usd.ok_or_else(|| Answer::error(404, "receipt_not_found"))?;
    Ok(Answer::ok(run.receipt(usd)))
}

/// Begins with the cursor's own event, and stays open until the run has ended.
pub(super) fn events(remote: &Remote, call: &ProviderCall) -> Result<Answer, Answer> {
    let state = locked(&remote.0.0);
    let run = state.called_index(call)?;
    let first = match call.parameter("cursor") {
        "" => Some(0),
        cursor => {
            state.runs[run].state.events.iter().position(|event| event.position.cursor == cursor)
        }
    };
    let first = first.ok_or_else(|| Answer::error(400, "unknown_cursor"))?;
    let remote = remote.clone();
    Ok(Answer::Lines(Box::new((first..).map_while(move |next| {
        let (state, changed) = &*remote.0;
        let is_awaited = |state: &mut State| {
            state.runs[run].is_running() && state.runs[run].state.events.len() <= next
        };
        let state =
            changed.wait_while(locked(state), is_awaited).unwrap_or_else(PoisonError::into_inner);
        state.runs[run].state.events.get(next).map(|event| json!(event))
    }))))
}
