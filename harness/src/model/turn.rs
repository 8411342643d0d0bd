//! A request of the runner's main loop, held until it is answered.

use std::time::Instant;

use crate::evidence::Recorder;
use crate::evidence::facts::RequestHeld;
use crate::http::{Request, Responder, Stream};
use crate::wire::{Api, Conversation, Item, Reply};

pub struct Turn {
    pub number: u32,
    pub(super) api: Api,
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

/// What a request gets when the story has nothing to say to it.
pub(super) fn closing_text() -> Reply {
    Reply::text("Done.")
}

impl Turn {
    /// The port that the request came from.
    pub fn port(&self) -> u16 {
        self.request.peer.port()
    }

    /// The history, without the runner's own instructions.
    pub fn history(&self) -> Vec<Item> {
        let items = self.conversation.items.iter();
        items.filter(|item| !matches!(item, Item::System { .. })).cloned().collect()
    }

    /// The text of a call's result, and whether it is marked as an error.
    pub fn result_of(&self, call: &str) -> Option<(&str, bool)> {
        self.conversation.items.iter().rev().find_map(|item| match item {
            Item::Result { id, text, is_error } if id == call => Some((text.as_str(), *is_error)),
            _ => None,
        })
    }

    /// Gives the open stream of a reply that stalls.
    pub(super) fn reply(self, reply: &Reply) -> Option<Stream> {
        self.api.send(&self.conversation, reply, self.responder)
    }
}
