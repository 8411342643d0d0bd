//! The wire APIs that the scripted model speaks, each translated to and from one neutral conversation.

mod body;
mod chat_completions;
mod conversation;
mod delivery;
mod fault;
mod flaw;
mod gemini;
mod issued;
mod json;
mod messages;
mod offer;
mod reasoning;
mod reply;
mod responses;
mod sse;
#[cfg(test)]
mod tests;
mod transcript;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::http::{BODY_LIMIT, Request, Responder, Response, Stream};
pub use conversation::{Conversation, Item};
pub use delivery::{Delivery, Framing, Point};
pub use fault::Fault;
pub use flaw::{Flaw, Rule};
pub use issued::Issued;
pub use json::arguments;
pub use offer::{Offer, Tool};
pub use reasoning::{Reasoning, Thought};
pub use reply::{Finish, Part, Reply, Usage};
pub use responses::Store;
use transcript::{Side, Transcript};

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
    Turn(Box<Conversation>),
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
    #[error("{0}")]
    Refused(Flaw),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("the model reported an error: {0}")]
    Model(String),
    #[error("the reply ends before it is complete")]
    Incomplete,
}

impl WireError {
    /// No API takes an entry of a history that lacks what runcert reads of it.
    fn in_history(self) -> Self {
        Self::Refused(Rule::EntryShape.broken_by(format!("one whose {self}")))
    }
}

/// The one entry of every model list.
const LISTED_MODEL: &str = "mock-model";

/// What differs between the APIs.
trait Dialect {
    fn is_turn(&self, path: &str) -> bool;
    /// The answer, if `path` is this API's route for counting tokens.
    fn token_count(&self, _path: &str) -> Option<Value> {
        None
    }
    fn model(&self, id: &str) -> Value;
    fn model_list(&self) -> Value;
    fn parse(&self, bytes: &[u8]) -> Result<Value, WireError> {
        body::strict(bytes)
    }
    fn conversation(
        &self,
        path: &str,
        body: &Value,
        store: &Store,
    ) -> Result<Conversation, WireError>;
    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value;
    /// One entry for each event, but for the closing events, which share the last.
    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String>;
    /// How many events follow a part's content, to say that it is complete.
    fn events_ending(&self, _: &Part) -> usize {
        0
    }
    fn error(&self, status: u16, message: &str) -> Value;
    fn read_plain(&self, body: &Value) -> Result<Vec<Item>, WireError>;
    fn read_stream(&self, events: &[Value]) -> Result<Vec<Item>, WireError>;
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
    pub fn read(self, request: &Request, store: &Store) -> Result<Incoming, WireError> {
        let (dialect, path) = (self.dialect(), request.path().trim_end_matches('/'));
        if request.oversized {
            return Err(WireError::Oversized);
        }
        if request.method == "POST" && dialect.is_turn(path) {
            let body = dialect.parse(&request.body)?;
            return dialect.conversation(path, &body, store).map(Box::new).map(Incoming::Turn);
        }
        let body = match path.rsplit_once("/models/").filter(|_| request.method == "GET") {
            Some((_, id)) => Some(dialect.model(&percent_decode_str(id).decode_utf8_lossy())),
            None if path.ends_with("/models") => Some(dialect.model_list()),
            None if path.is_empty() || path.ends_with("/health") => Some(json!({})),
            None => dialect.token_count(path),
        };
        Ok(Incoming::Auxiliary(match body {
            Some(body) => Response::json(200, &body),
            None => self.error(404, &format!("no route for {} {path}", request.method)),
        }))
    }

    /// What is wrong with the results in a history that is known only by its items. A second result
    /// counts in every API.
    pub fn flaws_in_results(self, history: &[Item]) -> Vec<Flaw> {
        // Items do not show whether a text had a Gemini turn to itself.
        let has_turns = matches!(self, Self::ChatCompletions | Self::Messages);
        let mut transcript = Transcript::default();
        for item in history {
            let side = match item {
                Item::System { .. } => continue,
                Item::User { .. } => Side::User,
                Item::Assistant { .. } | Item::Call { .. } => Side::Model,
                Item::Result { .. } => Side::Results,
            };
            if has_turns {
                transcript.turn_to(side);
            }
            transcript.add([item.clone()]);
        }
        transcript.finish().1
    }

    /// The whole of a reply, whatever its delivery. A stream has one chunk for each event, but for the closing
    /// events, which share the last.
    pub fn reply(self, conversation: &Conversation, reply: &Reply) -> Response {
        let response = if reply.status != 200 {
            Response::json(reply.status, &fault::body(self, reply))
        } else if reply.finish == Finish::Failed && !conversation.streaming {
            Response::json(500, &fault::body(self, reply))
        } else if conversation.streaming {
            let events = self.dialect().stream(conversation, reply).into_iter();
            let chunks = events.map(|event| sse::framed(event, &reply.framing)).collect();
            Response { chunks, ..Response::new(200, "text/event-stream", Vec::new()) }
        } else {
            Response::json(200, &self.dialect().plain(conversation, reply))
        };
        Response { headers: reply.headers.clone(), ..response }
    }

    /// Puts the `response` of a reply on the wire, and gives the open stream of a stalled one. Dropping that
    /// breaks the connection.
    pub fn send(self, response: Response, reply: &Reply, responder: Responder) -> Option<Stream> {
        let is_bytewise = reply.framing.contains(&Framing::Bytewise);
        let length = match reply.delivery {
            Delivery::Whole if !is_bytewise => {
                responder.send(response);
                return None;
            }
            Delivery::Whole => usize::MAX,
            Delivery::Cut(point) | Delivery::Ended(point) | Delivery::Stalled(point) => {
                self.offset(point, reply, &response)
            }
        };
        let mut stream = responder.begin_as(&response);
        let size = if is_bytewise { 1 } else { usize::MAX };
        let chunks = delivery::first_bytes(&response.chunks, length);
        stream.write_each(chunks.into_iter().flat_map(|chunk| chunk.chunks(size)));
        match reply.delivery {
            Delivery::Whole | Delivery::Ended(_) => stream.finish(),
            Delivery::Cut(_) => drop(stream),
            Delivery::Stalled(_) => return Some(stream),
        }
        None
    }

    /// How many bytes of a reply's response come before `point`.
    fn offset(self, point: Point, reply: &Reply, response: &Response) -> usize {
        let withheld = match (point, reply.parts.last()) {
            (Point::Byte(offset), _) => return offset,
            (Point::InLastPart, Some(part)) => 1 + self.dialect().events_ending(part),
            (Point::InLastPart | Point::BeforeClosing, _) => 1,
        };
        response.chunks.iter().rev().skip(withheld).map(Vec::len).sum()
    }

    /// An error as this API reports it.
    pub fn error(self, status: u16, message: &str) -> Response {
        Response::json(status, &self.dialect().error(status, message))
    }

    /// Reads the text and tool calls out of a model's whole reply, streamed or plain.
    pub fn read_reply(self, body: &[u8]) -> Result<Vec<Item>, WireError> {
        let body = String::from_utf8_lossy(body);
        let is_plain = body.trim_start().starts_with('{');
        let values = if is_plain { vec![serde_json::from_str(&body)?] } else { sse::read(&body)? };
        if let Some(message) = values.iter().find_map(|value| value["error"]["message"].as_str()) {
            return Err(WireError::Model(message.into()));
        }
        let mut items = if is_plain {
            self.dialect().read_plain(&values[0])?
        } else {
            self.dialect().read_stream(&values)?
        };
        items.retain(|item| matches!(item, Item::Assistant { .. } | Item::Call { .. }));
        Ok(items)
    }

    /// The member of a query in which the API key may stand instead.
    pub fn auth_parameter(self) -> Option<&'static str> {
        (self == Self::Gemini).then_some("key")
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
