//! A reply whose tool call is whole, and whose end never comes.

use super::model::Turn;
use super::steps::reply_for;
use super::{Handle, Program, Stage, Story};
use crate::http::Stream;
use crate::manifest::ToolKind;
use crate::project::token;
use crate::wire::Reply;

impl Stage {
    /// Asks for a launch in a reply that stays open. Dropping the stream breaks the connection.
    pub fn ask_unfinished(
        &mut self,
        kind: ToolKind,
        program: impl Into<Program>,
    ) -> Story<(Handle, Option<Stream>)> {
        let mut open = None;
        let send = |turn: Turn, reply: &Reply| {
            let reply = reply.clone().stalled_before_its_end();
            open = turn.api.send(&turn.conversation, &reply, turn.responder);
        };
        let handle = self.ask_through(kind, program.into(), send)?;
        Ok((handle, open))
    }

    /// Makes the pending call again under a new id, as a model does that is asked the same again.
    /// If the held request brings the call's result, there is no need to.
    pub fn repeat_unless_answered(&mut self, handle: &mut Handle) -> Story {
        let Some(step) = &mut handle.pending else { return Ok(()) };
        if self.gate.as_ref().is_some_and(|turn| turn.result_of(&step.call_id).is_some()) {
            return Ok(());
        }
        step.call_id = format!("call_{}", token(16));
        self.take_gate()?.reply(&reply_for(step));
        self.approve_again(handle)?;
        self.await_result(handle)
    }
}
