//! A request of the runner's main loop, held until it is answered.

use std::sync::Arc;
use std::time::Instant;

use super::voice::Voice;
use crate::evidence::Recorder;
use crate::evidence::facts::RequestHeld;
use crate::http::{Request, Responder, Response, Stream};
use crate::wire::{Conversation, Fault, Item, Reasoning, Reply};

/// What a request gets when the story has nothing to say to it.
pub const CLOSING_TEXT: &str = "Done.";

/// A runner that has asked on after this many closing texts in a row would do so for ever.
const CLOSING_LIMIT: usize = 20;

pub struct Turn {
    pub number: u32,
    pub(super) voice: Arc<Voice>,
    pub(super) conversation: Conversation,
    pub(super) request: Request,
    pub(super) responder: Responder,
    pub(super) _stopwatch: Stopwatch,
}

/// Records how long a request waited, however that ends.
pub(super) struct Stopwatch {
    request: u32,
    began: Instant,
    recorder: Recorder,
}

impl Stopwatch {
    pub(super) fn start(request: u32, recorder: Recorder) -> Self {
        Self { request, began: Instant::now(), recorder }
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        let held_us = self.began.elapsed().as_micros() as u64;
        self.recorder.record(&RequestHeld { request: self.request, held_us });
    }
}

impl Turn {
    /// The port that the request came from.
    pub fn port(&self) -> u16 {
        self.request.peer.port()
    }

    /// All that the model is shown, the runner's own instructions too. A call that the model made
    /// has the id that it was made with, whatever the runner calls it.
    pub fn history(&self) -> Vec<Item> {
        self.conversation.items.clone()
    }

    /// The text of a call's result, and whether it is marked as an error.
    pub fn result_of(&self, call: &str) -> Option<(&str, bool)> {
        self.conversation.items.iter().rev().find_map(|item| match item {
            Item::Result { id, text, is_error } if id == call => Some((text.as_str(), *is_error)),
            _ => None,
        })
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.conversation.offer.tools.iter().any(|offered| offered.name == tool)
    }

    pub fn reasoning(&self) -> &Reasoning {
        &self.conversation.reasoning
    }

    /// The reply that stands for `fault` in this request's API.
    pub fn reply_for(&self, fault: Fault) -> Reply {
        fault.reply(self.voice.api, self.conversation.streaming)
    }

    /// How many bytes of `reply`'s body end with the first `text` in it.
    pub fn bytes_up_to(&self, text: &str, reply: &Reply) -> Option<usize> {
        let body = self.voice.api.reply(&self.conversation, reply).chunks.concat();
        memchr::memmem::find(&body, text.as_bytes()).map(|start| start + text.len())
    }

    /// Whether `word` is in its task. The agent that handed the task on has it in a call instead.
    pub(super) fn was_given(&self, word: &str) -> bool {
        let holders = self.conversation.items.iter().filter(|item| item.holds(word));
        holders.clone().any(|item| matches!(item, Item::User { .. } | Item::System { .. }))
            && !holders.clone().any(|item| matches!(item, Item::Call { .. }))
    }

    pub(super) fn fail(self, fault: Fault) {
        let reply = self.reply_for(fault);
        self.say(&reply);
    }

    pub(super) fn say(self, reply: &Reply) {
        self.voice.say(&self.conversation, reply, self.responder);
    }

    /// Gives the open stream of a reply that stalls.
    pub(super) fn reply(self, reply: &Reply) -> Option<Stream> {
        let finishing = self.voice.finishing(reply);
        self.voice.say(&self.conversation, finishing.as_ref().unwrap_or(reply), self.responder)
    }

    pub(super) fn relay(self, response: Response) {
        self.responder.send(self.voice.stored(&self.conversation, response));
    }

    /// Answers a request that the story has nothing to say to.
    pub(super) fn close(self) {
        let closing = Reply::text(CLOSING_TEXT);
        let finish = self.voice.finish.get().map(|(tool, _)| &tool.name);
        let own = self.conversation.items.iter().rev();
        let own = own.filter(|item| matches!(item, Item::Assistant { .. } | Item::Call { .. }));
        let is_finish =
            |item: &Item| matches!(item, Item::Call { name, .. } if Some(name) == finish);
        let closings = own.clone().take_while(|item| item.holds(CLOSING_TEXT) || is_finish(item));
        let reply = if closings.count() >= CLOSING_LIMIT {
            Reply::error(400, "the model has given its final answer, again and again")
        } else if own.take(1).any(is_finish) {
            // That call did not end the turn, so a text may.
            closing
        } else {
            self.voice.finishing(&closing).unwrap_or(closing)
        };
        self.voice.say(&self.conversation, &reply, self.responder);
    }
}
