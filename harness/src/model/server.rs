//! The model's server: records each request, answers the side requests itself, and keeps the turns
//! of the main loop for the story.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use super::compaction;
use super::inbox::Inbox;
use super::leaks::leaks_in;
use super::turn::{CLOSING_TEXT, Stopwatch, Turn};
use super::voice::Voice;
use crate::cell::give_up;
use crate::coordinator::{Event, Events};
use crate::evidence::facts::{ModelRequest, RequestKind};
use crate::evidence::{Excerpt, Recorder};
use crate::http::{self, Request, Responder, Response};
use crate::leak::Scanner;
use crate::wire::{Api, Conversation, Flaw, Incoming, Item, Tool, WireError};

/// A runner that sends more than this in one scenario is flooding the model.
const REQUEST_LIMIT: u32 = 2000;
const BYTE_LIMIT: usize = 512 << 20;

pub(super) struct Server {
    pub(super) api: Api,
    pub(super) voice: Arc<Voice>,
    /// The names of the manifest's tools.
    pub(super) tools: Vec<String>,
    pub(super) inbox: Arc<Mutex<Inbox>>,
    pub(super) events: Events,
    pub(super) recorder: Recorder,
    pub(super) scanner: Scanner,
}

enum Handling {
    Hold(Box<Conversation>),
    Answer(RequestKind, Response, Option<String>),
}

impl Server {
    pub(super) fn serve(self) -> io::Result<SocketAddr> {
        http::serve(move |request, responder| self.receive(request, responder))
    }

    fn change<T>(&self, change: impl FnOnce(&mut Inbox) -> T) -> T {
        let outcome = change(&mut self.inbox.lock().unwrap_or_else(PoisonError::into_inner));
        self.events.send(Event::ModelRequest);
        outcome
    }

    fn receive(&self, request: Request, responder: Responder) {
        let (number, bytes) = self.change(|inbox| {
            inbox.requests += 1;
            inbox.bytes += request.body.len();
            (inbox.requests, inbox.bytes)
        });
        if number > REQUEST_LIMIT || bytes > BYTE_LIMIT {
            let flood =
                format!("the runner sent the model more than {REQUEST_LIMIT} requests or 512 MiB");
            give_up(&self.recorder, flood);
        }
        let _stopwatch = Stopwatch::start(number, self.recorder.clone());
        let incoming = self.voice.read(&request);
        let (tools, flaws) = match &incoming {
            Ok(Incoming::Turn(turn)) => (turn.offer.names(), Some(turn.flaws.clone())),
            Err(WireError::Refused(flaw)) => (Vec::new(), Some(vec![flaw.clone()])),
            _ => (Vec::new(), None),
        };
        let handling = match incoming {
            Ok(Incoming::Turn(conversation)) => self.sort(conversation),
            Ok(Incoming::Auxiliary(response)) => {
                let clue = format!("it asked for {}, which this API does not have", request.path());
                let clue = (response.status == 404).then_some(clue);
                Handling::Answer(RequestKind::Side, response, clue)
            }
            Err(error) => {
                let (reason, clue) =
                    (error.to_string(), format!("a request was unreadable: {error}"));
                let response = self.api.error(400, &reason);
                Handling::Answer(RequestKind::Unreadable(reason), response, Some(clue))
            }
        };
        match handling {
            Handling::Answer(kind, response, clue) => {
                self.record(number, kind, tools, flaws, &request);
                self.change(|inbox| inbox.clue = clue.or(inbox.clue.take()));
                responder.send(response);
            }
            Handling::Hold(conversation) => {
                self.record(number, RequestKind::Main, tools, flaws, &request);
                let (voice, conversation) = (self.voice.clone(), *conversation);
                let turn = Turn { number, voice, conversation, request, responder, _stopwatch };
                self.change(|inbox| {
                    inbox.clue = None;
                    inbox.admit(turn);
                });
            }
        }
    }

    /// A history with any other flaw than an unanswered call is answered, so that the rest of the
    /// story is still judged.
    fn sort(&self, conversation: Box<Conversation>) -> Handling {
        let unanswered: Vec<String> =
            conversation.unanswered_calls().into_iter().map(str::to_owned).collect();
        if !unanswered.is_empty() {
            let clue =
                format!("the model refused a history with no result for {}", unanswered.join(", "));
            let response = self.api.error(400, &clue);
            return Handling::Answer(RequestKind::Unanswered(unanswered), response, Some(clue));
        }
        let Some(clue) = self.why_no_turn(&conversation) else {
            return Handling::Hold(conversation);
        };
        let reply = match self.change(|inbox| inbox.lasting) {
            Some(fault) => fault.reply(self.api, conversation.streaming),
            None => conversation.offer.least_reply(CLOSING_TEXT),
        };
        let response = self.api.reply(&conversation, &reply);
        Handling::Answer(RequestKind::Side, self.voice.stored(&conversation, response), Some(clue))
    }

    fn why_no_turn(&self, Conversation { offer, items, .. }: &Conversation) -> Option<String> {
        let takes_any = self.change(|inbox| inbox.takes_any_tool);
        let is_named = |tool: &Tool| takes_any || self.tools.contains(&tool.name);
        if !offer.tools.iter().any(is_named) {
            let (offered, named) = (offer.names().join(", "), self.tools.join(", "));
            return Some(format!(
                "a request offered the tools [{offered}], but the manifest names [{named}]"
            ));
        }
        if !offer.callable().any(is_named) {
            return Some("a request's tool choice ruled out the manifest's tools".into());
        }
        if compaction::is_asked_for(items) {
            return Some("a request asked for a summary of the conversation".into());
        }
        // A main loop may demand JSON too: in every turn, or in one that brings a result.
        let has_prose_turns = self.change(|inbox| {
            inbox.has_prose_turns |= offer.format.is_none();
            inbox.has_prose_turns
        });
        let brings_result = matches!(items.last(), Some(Item::Result { .. }));
        (offer.format.is_some() && has_prose_turns && !brings_result)
            .then(|| "a request demanded JSON, unlike the turns before it".into())
    }

    fn record(
        &self,
        number: u32,
        kind: RequestKind,
        tools: Vec<String>,
        flaws: Option<Vec<Flaw>>,
        request: &Request,
    ) {
        let file = format!("model/{number:04}.json");
        let Excerpt { length, text, tail, .. } = Excerpt::of(&request.body);
        let saved = tail.map_or(text.clone(), |tail| format!("{text}\n[cut]\n{tail}"));
        self.recorder.attach(&file, saved.as_bytes());
        let target = format!("{} {}", request.method, request.target);
        let (leaks, unread) = leaks_in(request, self.api, &self.scanner);
        self.recorder.record(&ModelRequest {
            number,
            kind,
            target,
            tools,
            flaws,
            file,
            length,
            oversized: request.oversized,
            leaks,
            unread,
        });
    }
}
