//! The scripted model's server: records each request, answers the side requests itself, and
//! hands the turns of the main loop to the story.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use super::board::Board;
use super::limits::give_up;
use crate::cell::Process;
use crate::evidence::facts::{ModelRequest, RequestHeld, RequestKind};
use crate::evidence::{Excerpt, Recorder};
use crate::http::{self, Request, Responder, Response};
use crate::leak::{Hit, Scanner};
use crate::project::API_KEY;
use crate::wire::{Api, Conversation, Incoming, Item, Reply};

/// A runner that sends more than this in one scenario is flooding the model.
const REQUEST_LIMIT: u32 = 2000;
const BYTE_LIMIT: usize = 512 << 20;

/// A request of the main loop, held until it is answered.
pub(super) struct Turn {
    pub(super) number: u32,
    pub(super) api: Api,
    pub(super) conversation: Conversation,
    pub(super) request: Request,
    pub(super) responder: Responder,
    /// Sought only for a command's first request, and only where the manifest asks for it.
    pub(super) sender: Option<Process>,
    _stopwatch: Stopwatch,
}

/// Records how long a request waited, however that ends.
struct Stopwatch {
    request: u32,
    began: Instant,
    recorder: Recorder,
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        let held_us = self.began.elapsed().as_micros() as u64;
        self.recorder.record(&RequestHeld { request: self.request, held_us });
    }
}

impl Turn {
    pub(super) fn reply(self, reply: &Reply) {
        self.responder.send(self.api.reply(&self.conversation, reply));
    }

    pub(super) fn close(self) {
        self.reply(&closing_text());
    }

    pub(super) fn result_of(&self, call: &str) -> Option<(&str, bool)> {
        self.conversation.items.iter().rev().find_map(|item| match item {
            Item::Result { id, text, is_error } if id == call => Some((text.as_str(), *is_error)),
            _ => None,
        })
    }
}

fn closing_text() -> Reply {
    Reply::text("Done.")
}

pub(super) struct Model {
    pub(super) api: Api,
    /// The names of the manifest's tools.
    pub(super) tools: Vec<String>,
    pub(super) board: Board,
    pub(super) recorder: Recorder,
    pub(super) scanner: Scanner,
}

enum Handling {
    Hold(Conversation),
    Answer(RequestKind, Response, Option<String>),
}

impl Model {
    pub(super) fn serve(self) -> io::Result<SocketAddr> {
        http::serve(move |request, responder| self.receive(request, responder))
    }

    fn receive(&self, request: Request, responder: Responder) {
        let (number, bytes) = self.board.post(|state| {
            state.requests += 1;
            state.request_bytes += request.body.len();
            (state.requests, state.request_bytes)
        });
        if number > REQUEST_LIMIT || bytes > BYTE_LIMIT {
            let flood =
                format!("the runner sent the model more than {REQUEST_LIMIT} requests or 512 MiB");
            give_up(&self.recorder, flood);
        }
        let (began, recorder) = (Instant::now(), self.recorder.clone());
        let _stopwatch = Stopwatch { request: number, began, recorder };
        let incoming = self.api.read(&request);
        let tools = match &incoming {
            Ok(Incoming::Turn(conversation)) => conversation.tools.clone(),
            _ => Vec::new(),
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
                self.record(number, kind, tools, &request);
                self.board.post(|state| state.clue = clue.or(state.clue.take()));
                responder.send(response);
            }
            Handling::Hold(conversation) => {
                self.record(number, RequestKind::Main, tools, &request);
                let turn = Turn {
                    number,
                    api: self.api,
                    conversation,
                    request,
                    responder,
                    sender: None,
                    _stopwatch,
                };
                self.board.post(|state| {
                    state.clue = None;
                    if state.autopilot { turn.close() } else { state.turns.push_back(turn) }
                });
            }
        }
    }

    fn sort(&self, conversation: Conversation) -> Handling {
        let unanswered: Vec<String> =
            conversation.unanswered_calls().into_iter().map(str::to_owned).collect();
        if !unanswered.is_empty() {
            let clue =
                format!("the model refused a history with no result for {}", unanswered.join(", "));
            let response = self.api.error(400, &clue);
            return Handling::Answer(RequestKind::Unanswered(unanswered), response, Some(clue));
        }
        if conversation.tools.iter().any(|tool| self.tools.contains(tool)) {
            return Handling::Hold(conversation);
        }
        let (offered, named) = (conversation.tools.join(", "), self.tools.join(", "));
        let clue =
            format!("a request offered the tools [{offered}], but the manifest names [{named}]");
        // A runner that asked for JSON and gets prose retries for a minute.
        let reply = if conversation.wants_json { Reply::text("{}") } else { closing_text() };
        Handling::Answer(RequestKind::Side, self.api.reply(&conversation, &reply), Some(clue))
    }

    fn record(&self, number: u32, kind: RequestKind, tools: Vec<String>, request: &Request) {
        let file = format!("model/{number:04}.json");
        let Excerpt { length, text, tail, .. } = Excerpt::of(&request.body);
        let saved = tail.map_or(text.clone(), |tail| format!("{text}\n[cut]\n{tail}"));
        self.recorder.attach(&file, saved.as_bytes());
        let target = format!("{} {}", request.method, request.target);
        let (oversized, leaks) = (request.oversized, self.leaks_in(request));
        self.recorder.record(&ModelRequest {
            number,
            kind,
            target,
            tools,
            file,
            length,
            oversized,
            leaks,
        });
    }

    fn leaks_in(&self, request: &Request) -> Vec<Hit> {
        let mut leaks = self.scanner.scan(&request.body);
        leaks.extend(self.scanner.scan(request.target.as_bytes()));
        for (name, value) in &request.headers {
            let authenticates = self.api.auth_headers().contains(&name.as_str());
            let hits = self.scanner.scan(value.as_bytes()).into_iter();
            leaks.extend(hits.filter(|hit| !(authenticates && hit.needle == API_KEY)));
        }
        leaks
    }
}
