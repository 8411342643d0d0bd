//! What an agent writes to its editor, taken in as it comes and kept in bounded space.

use std::collections::HashMap;
use std::mem;

use agent_client_protocol_schema::v1::{
    CLIENT_METHOD_NAMES, ContentBlock, ContentChunk, Error, RequestPermissionRequest,
    ToolCallStatus, ToolCallUpdate, ToolKind,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::outbox::Outbox;
use super::questions::{Consent, Questions};
use crate::coordinator::{Event, Events};
use crate::evidence::facts::{AcpReply, CallTold, Replayed, StrayLine};
use crate::evidence::{Recorder, weight};

const LINE_LIMIT: usize = 128 << 20;
/// Of the JSON values in one line, each of which takes far more memory than its text.
const VALUES_LIMIT: usize = 1_000_000;
/// Of messages about tool calls that are kept, for one launch. The longest story has 2,000.
const TOLD_LIMIT: usize = 20_000;
const WAITING_LIMIT: usize = 1000;
const STRAYS_KEPT: usize = 5;
/// Of a call's updates that give it no final status.
const UPDATES_KEPT: usize = 8;
/// Of each end of a text.
const BYTES_KEPT: usize = 1500;
const REPLAY_LIMIT: usize = 256 << 10;

/// The agent's answer to a request.
pub(super) type Answer = Result<Value, Refusal>;

#[derive(Clone)]
pub(super) struct Refusal {
    pub code: i32,
    pub message: String,
}

pub(super) struct Inbox {
    command: u32,
    recorder: Recorder,
    events: Events,
    outbox: Outbox,
    line: Vec<u8>,
    strays: usize,
    /// For each of the editor's requests, by its id.
    pub answers: HashMap<i64, Option<Answer>>,
    pub questions: Questions,
    /// The id of the `session/load` that is under way, and the text that has come since.
    pub replay: Option<(i64, String)>,
    updates: HashMap<String, usize>,
    told: usize,
    /// The limit that the agent has passed. Nothing is taken in after that.
    pub excess: Option<String>,
}

impl Inbox {
    pub(super) fn new(
        command: u32,
        consent: Consent,
        outbox: Outbox,
        recorder: Recorder,
        events: Events,
    ) -> Self {
        let (line, strays, answers, replay, updates, told, excess) = Default::default();
        let questions = Questions::new(consent);
        Self {
            command,
            recorder,
            events,
            outbox,
            line,
            strays,
            answers,
            questions,
            replay,
            updates,
            told,
            excess,
        }
    }

    /// An empty piece is the end, at which a kill may have cut a message short.
    pub(super) fn feed(&mut self, piece: &[u8]) {
        if piece.is_empty() && !self.line.starts_with(b"{") {
            self.end_line();
        }
        let mut rest = piece;
        while self.excess.is_none() && !rest.is_empty() {
            let end = memchr::memchr(b'\n', rest);
            let (own, later) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
            self.line.extend_from_slice(own);
            if end.is_some() {
                self.end_line();
            } else if self.line.len() > LINE_LIMIT {
                self.line = Vec::new();
                self.give_up("wrote a line of over 128 MiB".to_owned());
            }
            rest = later;
        }
    }

    fn give_up(&mut self, excess: String) {
        self.excess.get_or_insert(excess);
        self.events.send(Event::Message);
    }

    fn end_line(&mut self) {
        let line = mem::take(&mut self.line);
        if line.len() > VALUES_LIMIT && weight(&line, VALUES_LIMIT) > VALUES_LIMIT {
            return self.give_up("wrote a line of over a million values".to_owned());
        }
        let messages = match serde_json::from_slice(&line) {
            _ if line.trim_ascii().is_empty() => return,
            Ok(Value::Array(batch)) => batch,
            other => vec![other.unwrap_or_default()],
        };
        if !messages.is_empty() && messages.iter().all(is_message) {
            return messages.iter().for_each(|message| self.take(message));
        }
        self.strays += 1;
        if self.strays <= STRAYS_KEPT {
            let text = ends_of(String::from_utf8_lossy(&line).trim_end());
            self.recorder.record(&StrayLine { command: self.command, text });
        }
    }

    /// Whether a message has its proper shape is not judged: what cannot be used is passed over.
    fn take(&mut self, message: &Value) {
        let (names, parameters) = (CLIENT_METHOD_NAMES, &message["params"]);
        match (message["method"].as_str(), message.get("id")) {
            (None, _) => self.take_answer(message),
            (Some(method), None) if method == names.session_update => self.take_update(parameters),
            (Some(_), None) => {}
            // Its answer would have to be kept.
            (Some(_), Some(id)) if id.to_string().len() > BYTES_KEPT => {}
            (Some(method), Some(id)) if method == names.session_request_permission => {
                self.take_question(id, parameters)
            }
            (Some(_), Some(id)) => self.refuse(id, Error::method_not_found()),
        }
    }

    fn refuse(&mut self, id: &Value, error: Error) {
        self.send(&json!({ "id": id, "error": error }));
    }

    fn send(&mut self, message: &Value) {
        if !self.outbox.send(message) {
            self.give_up("kept asking, and read no answer".to_owned());
        }
    }

    fn take_answer(&mut self, message: &Value) {
        let Some(id) = message["id"].as_i64() else { return };
        let Some(slot @ None) = self.answers.get_mut(&id) else { return };
        let answer = match &message["error"] {
            Value::Null => Ok(message["result"].clone()),
            error => Err(Refusal {
                code: error["code"].as_i64().and_then(|it| it.try_into().ok()).unwrap_or_default(),
                message: ends_of(&error.to_string()),
            }),
        };
        let command = self.command;
        let replay = self.replay.take_if(|(load, _)| *load == id);
        if let Some((_, text)) = replay.filter(|_| answer.is_ok()) {
            self.recorder.record(&Replayed { command, is_whole: text.len() < REPLAY_LIMIT, text });
        }
        let stop_reason = message["result"]["stopReason"].as_str().map(ends_of);
        let error = answer.as_ref().err().map(|refusal| refusal.message.clone());
        self.recorder.record(&AcpReply { command, id, stop_reason, error });
        *slot = Some(answer);
        self.events.send(Event::Message);
    }

    fn take_update(&mut self, parameters: &Value) {
        let update = &parameters["update"];
        match (update["sessionUpdate"].as_str(), &mut self.replay) {
            (Some("user_message_chunk" | "agent_message_chunk"), Some((_, replayed))) => {
                if let Ok(ContentBlock::Text(content)) =
                    ContentChunk::deserialize(update).map(|chunk| chunk.content)
                {
                    let room = REPLAY_LIMIT.saturating_sub(replayed.len());
                    *replayed += &content.text[..content.text.ceil_char_boundary(room)];
                }
            }
            (Some(kind @ ("tool_call" | "tool_call_update")), None) => {
                self.take_call(&parameters["sessionId"], update, kind == "tool_call")
            }
            _ => {}
        }
    }

    fn take_call(&mut self, session: &Value, call: &Value, is_announcement: bool) {
        let Ok(ToolCallUpdate { tool_call_id, fields, .. }) = Deserialize::deserialize(call) else {
            return;
        };
        let has_failed = match fields.status {
            Some(ToolCallStatus::Completed) => Some(false),
            Some(ToolCallStatus::Failed) => Some(true),
            _ => None,
        };
        let id = ends_of(&tool_call_id.0);
        let updates = self.updates.entry(id.clone()).or_default();
        *updates = if has_failed.is_some() { 0 } else { *updates + 1 };
        if *updates > UPDATES_KEPT && !is_announcement {
            return;
        }
        self.told += 1;
        if self.told > TOLD_LIMIT {
            return self.give_up(format!("told of its tool calls over {TOLD_LIMIT} times"));
        }
        self.recorder.record(&CallTold {
            command: self.command,
            session: ends_of(session.as_str().unwrap_or_default()),
            id,
            is_announcement,
            is_thought: fields.kind == Some(ToolKind::Think),
            has_failed,
            text: ends_of(&call.to_string()),
        });
    }

    fn take_question(&mut self, id: &Value, parameters: &Value) {
        let Ok(request) = RequestPermissionRequest::deserialize(parameters) else {
            return self.refuse(id, Error::invalid_params());
        };
        self.take_call(&parameters["sessionId"], &parameters["toolCall"], false);
        let names = request.options.iter().map(|option| &option.option_id.0);
        let mut names = names.chain([&request.session_id.0, &request.tool_call.tool_call_id.0]);
        if self.questions.count() == WAITING_LIMIT || names.any(|name| name.len() > BYTES_KEPT) {
            return self.give_up(
                "asked for permission too often at once, or under too long an id".to_owned(),
            );
        }
        self.questions.add(id, &request);
        self.answer(Questions::settle);
        self.events.send(Event::Message);
    }

    pub(super) fn answer(&mut self, choose: impl FnOnce(&mut Questions) -> Vec<Value>) {
        choose(&mut self.questions).iter().for_each(|answer| self.send(answer));
    }
}

fn is_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    value["jsonrpc"] == "2.0"
        && (value["method"].is_string() || has("id") && (has("result") || has("error")))
}

fn ends_of(text: &str) -> String {
    if text.len() <= 2 * BYTES_KEPT {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(BYTES_KEPT), text.len() - BYTES_KEPT);
    format!("{} ... {}", &text[..head], &text[text.ceil_char_boundary(tail)..])
}
