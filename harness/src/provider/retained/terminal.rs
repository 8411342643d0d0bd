//! Attachments to an interactive run's pty.

use super::api::{Acted, Action, Attachment, Frame, Mode, Page, RunStatus};
use super::{Handled, Run, State};
use crate::project::token;
use crate::provider::{Answer, ProviderCall};

/// Small, so that a short history already takes several pages.
const FRAMES_IN_A_PAGE: usize = 2;

pub(super) fn attach(state: &mut State, call: &ProviderCall) -> Handled {
    let index = state.called_index(call)?;
    let run = &mut state.runs[index];
    if !state.offers_terminals || run.state.dispatch.mode != Mode::Interactive {
        return Ok(Answer::error(400, "not_interactive"));
    }
    if !run.is_running() {
        return Ok(Answer::error(409, "not_live"));
    }
    run.state.attachments += 1;
    let attachment_id = format!("attachment-{}", token(12));
    state.attachments.insert(attachment_id.clone(), index);
    Ok(Answer::ok(Attachment { attachment_id, incarnation: run.state.incarnation.clone() }))
}

pub(super) fn act(state: &mut State, call: &ProviderCall) -> Handled {
    let (run, action) = (attached(state, call)?, call.parse::<Action>()?);
    if !run.is_running() {
        return Ok(Answer::error(409, "not_live"));
    }
    match &action {
        Action::Prompt { text } => run.process.write(&format!("{text}\n")),
        Action::Input { data } => run.process.write(data),
        Action::Resize { columns, rows } => run.process.resize(*columns, *rows),
        Action::Close => run.end(RunStatus::Completed),
    }?;
    run.state.actions.push(action);
    Ok(Answer::ok(Acted { acknowledged: true }))
}

/// A frame is a line here, so that what has been served never changes.
pub(super) fn output(state: &mut State, call: &ProviderCall) -> Handled {
    let text = attached(state, call)?.process.output();
    let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let frames = (1..).zip(lines).map(|(sequence, line)| Frame { sequence, data: line.to_owned() });
    let mut unread = frames.skip(call.parameter("after").parse().unwrap_or(0));
    let frames = unread.by_ref().take(FRAMES_IN_A_PAGE).collect();
    Ok(Answer::ok(Page { frames, more: unread.next().is_some() }))
}

pub(super) fn detach(state: &mut State, call: &ProviderCall) -> Handled {
    attached(state, call)?.state.attachments -= 1;
    state.attachments.remove(call.parameter("attachment"));
    Ok(Answer::ok(Acted { acknowledged: true }))
}

fn attached<'a>(state: &'a mut State, call: &ProviderCall) -> Result<&'a mut Run, Answer> {
    let index = state.attachments.get(call.parameter("attachment"));
    Ok(&mut state.runs[*index.ok_or_else(|| Answer::error(404, "attachment_not_found"))?])
}
