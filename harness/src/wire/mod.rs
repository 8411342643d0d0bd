//! The wire APIs that the scripted model speaks, each translated to and from one neutral conversation.

mod chat_completions;
mod conversation;
mod gemini;
mod json;
mod messages;
mod responses;
mod sse;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::http::{BODY_LIMIT, Request, Response};
pub use conversation::{Conversation, Item, Reply};

/// The protocol in which a runner talks to its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    /// OpenAI's `/chat/completions`.
    ChatCompletions,
    /// OpenAI's `/responses`.
    Responses,
    /// Anthropic's `/messages`.
    Messages,
    /// Google's `:generateContent` and `:streamGenerateContent`.
    Gemini,
}

/// What a request turned out to be.
#[derive(Clone, Debug)]
pub enum Incoming {
    /// The model is asked for its next reply.
    Turn(Conversation),
    /// A token count, model list, health check or unknown route, with its answer.
    Auxiliary(Response),
}

#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error("the request body is over the limit of {} MiB", BODY_LIMIT >> 20)]
    Oversized,
    #[error("the body is not JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("`{field}` is missing or is not {expected}")]
    Field { field: &'static str, expected: &'static str },
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("the model reported an error: {0}")]
    Model(String),
    #[error("the reply ends before it is complete")]
    Incomplete,
}

/// Reported with every reply. It is small, so that no runner starts to compact its history.
const INPUT_TOKENS: u32 = 100;
const OUTPUT_TOKENS: u32 = 10;

/// The one entry of every model list.
const LISTED_MODEL: &str = "mock-model";

/// What differs between the APIs.
trait Dialect {
    fn is_turn(&self, path: &str) -> bool;
    /// The answer to a side request that this API knows.
    fn auxiliary(&self, path: &str) -> Option<Value>;
    fn conversation(&self, path: &str, body: &Value) -> Result<Conversation, WireError>;
    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value;
    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String>;
    fn error(&self, status: u16, message: &str) -> Value;
    fn read_plain(&self, body: &Value) -> Result<Vec<Reply>, WireError>;
    fn read_stream(&self, events: &[Value]) -> Result<Vec<Reply>, WireError>;
}

impl Api {
    const ALL: [Self; 4] = [Self::ChatCompletions, Self::Responses, Self::Messages, Self::Gemini];

    fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::ChatCompletions => &chat_completions::ChatCompletions,
            Self::Responses => &responses::Responses,
            Self::Messages => &messages::Messages,
            Self::Gemini => &gemini::Gemini,
        }
    }

    /// The API in which a POST to `path` asks the model for a turn.
    pub fn of_route(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|api| api.dialect().is_turn(path.trim_end_matches('/')))
    }

    /// Reads a request. Routes are known by how they end, so any base path will do.
    pub fn read(self, request: &Request) -> Result<Incoming, WireError> {
        let (dialect, path) = (self.dialect(), request.path().trim_end_matches('/'));
        if request.oversized {
            return Err(WireError::Oversized);
        }
        if request.method == "POST" && dialect.is_turn(path) {
            return dialect
                .conversation(path, &serde_json::from_slice(&request.body)?)
                .map(Incoming::Turn);
        }
        let is_health_check = path.is_empty() || path.ends_with("/health");
        Ok(Incoming::Auxiliary(
            match dialect.auxiliary(path).or_else(|| is_health_check.then(|| json!({}))) {
                Some(body) => Response::json(200, &body),
                None => self.error(404, &format!("no route for {} {path}", request.method)),
            },
        ))
    }

    /// Puts a reply on the wire. A stream has one chunk for each event, but for the closing events, which share the
    /// last: without that chunk the tool call or text is whole and the reply is not.
    pub fn reply(self, conversation: &Conversation, reply: &Reply) -> Response {
        if !conversation.streaming {
            return Response::json(200, &self.dialect().plain(conversation, reply));
        }
        let chunks = self
            .dialect()
            .stream(conversation, reply)
            .into_iter()
            .map(String::into_bytes)
            .collect();
        Response { status: 200, content_type: "text/event-stream".into(), chunks }
    }

    /// An error as this API reports it.
    pub fn error(self, status: u16, message: &str) -> Response {
        Response::json(status, &self.dialect().error(status, message))
    }

    /// Reads the text and tool calls out of a model's whole reply, streamed or plain.
    pub fn read_reply(self, body: &[u8]) -> Result<Vec<Reply>, WireError> {
        let body = String::from_utf8_lossy(body);
        let is_plain = body.trim_start().starts_with('{');
        let values = if is_plain { vec![serde_json::from_str(&body)?] } else { sse::read(&body)? };
        if let Some(message) = values.iter().find_map(|value| value["error"]["message"].as_str()) {
            return Err(WireError::Model(message.into()));
        }
        if is_plain {
            self.dialect().read_plain(&values[0])
        } else {
            self.dialect().read_stream(&values)
        }
    }

    /// The headers, in lower case, in which the API key belongs.
    pub fn auth_headers(self) -> &'static [&'static str] {
        match self {
            Self::ChatCompletions | Self::Responses => &["authorization", "api-key"],
            Self::Messages => &["x-api-key", "authorization"],
            Self::Gemini => &["x-goog-api-key", "authorization"],
        }
    }
}

/// An id for a reply or an item in it. Clients merge messages that share one, and a history can shrink, so it is random.
fn fresh_id(prefix: &str) -> String {
    format!("{prefix}{:016x}", rand::random::<u64>())
}
