//! How the model's replies go out, and what it remembers of them.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::Value;

use super::fresh_call_id;
use crate::evidence::facts::ToolCall;
use crate::http::{Request, Responder, Response, Stream};
use crate::manifest::{FinishTool, Variables, mentions};
use crate::wire::{
    Api, Conversation, Finish, Incoming, Issued, Part, Reply, Store, WireError, arguments,
};

pub(super) struct Voice {
    pub(super) api: Api,
    /// The manifest's `tools.finish`, and what to fill its arguments with.
    pub(super) finish: OnceLock<(FinishTool, Variables)>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    issued: Issued,
    store: Store,
}

impl Voice {
    pub(super) fn new(api: Api) -> Self {
        Self { api, finish: OnceLock::new(), memory: Mutex::default() }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A history comes out whole, and with the model's own id on each of its calls.
    pub(super) fn read(&self, request: &Request) -> Result<Incoming, WireError> {
        let memory = self.memory();
        let mut incoming = self.api.read(request, &memory.store)?;
        if let Incoming::Turn(conversation) = &mut incoming {
            memory.issued.restore_ids(&mut conversation.items);
        }
        Ok(incoming)
    }

    /// Gives the open stream of a reply that stalls.
    pub(super) fn say(&self, to: &Conversation, reply: &Reply, by: Responder) -> Option<Stream> {
        for part in &reply.parts {
            if let Part::Call { id, name, arguments: written } = part {
                self.memory().issued.add(&to.items, id, name, &arguments(written));
            }
        }
        self.api.send(self.stored(to, self.api.reply(to, reply)), reply, by)
    }

    /// Notes the calls in a reply that is not the script's.
    pub(super) fn heard(&self, to: &Conversation, calls: &[ToolCall]) {
        for call in calls {
            self.memory().issued.add(&to.items, &call.call_id, &call.tool, &call.arguments);
        }
    }

    /// Keeps a response for later requests to refer to, if its request asked for that.
    pub(super) fn stored(&self, to: &Conversation, response: Response) -> Response {
        if let Some(history) = &to.to_store {
            self.memory().store.keep(history, &response);
        }
        response
    }

    /// The same reply through `tools.finish`, if there is one and the reply is a final answer.
    pub(super) fn finishing(&self, reply: &Reply) -> Option<Reply> {
        let (tool, variables) = self.finish.get()?;
        let ([Part::Text(answer)], Finish::Complete) = (&reply.parts[..], reply.finish) else {
            return None;
        };
        let filled =
            variables.clone().with("answer", answer.as_str()).json(&tool.arguments).ok()?;
        Some(Reply { parts: finishing_parts(tool, &filled, answer), ..reply.clone() })
    }
}

/// A call of `tool` with its `filled` arguments, and the answer before it if those do not hold it.
pub fn finishing_parts(tool: &FinishTool, filled: &Value, answer: &str) -> Vec<Part> {
    let spoken = (!mentions(&tool.arguments, &["answer"])).then(|| Part::Text(answer.to_owned()));
    spoken.into_iter().chain(Reply::call(&fresh_call_id(), &tool.name, filled).parts).collect()
}
