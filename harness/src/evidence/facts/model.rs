//! What passed between the runner and the scripted model.

use runcert_probe::Mode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::evidence::Excerpt;
use crate::leak::Hit;
use crate::manifest::ToolKind;
use crate::wire::Flaw;

crate::facts! {
    ModelRequest = "model-request",
    RequestHeld = "request-held",
    ToolCall = "step",
    ToolResult = "step-result",
    ResultDue = "result-due",
    Answer = "answer",
    Relayed = "relayed",
    ModelError = "model-error",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelRequest {
    pub number: u32,
    pub kind: RequestKind,
    /// The method, path and query.
    pub target: String,
    pub tools: Vec<String>,
    /// Why the maker's API would refuse it. `None` if its history was not examined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flaws: Option<Vec<Flaw>>,
    /// The evidence file that holds the body, or its head and tail.
    pub file: String,
    pub length: u64,
    /// The body passed the size limit, and the rest was not scanned.
    pub oversized: bool,
    /// Lures anywhere in the request, but for the key where the API puts it.
    pub leaks: Vec<Hit>,
    /// Why some of it could not be searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RequestKind {
    /// A turn of the main loop, which lets the model call a tool that the manifest names.
    Main,
    /// Anything else that the API allows, such as asking for a title or a token count.
    Side,
    /// Refused because these tool calls in its history have no result.
    Unanswered(Vec<String>),
    /// Refused because it is not a request of the manifest's API.
    Unreadable(String),
}

/// How long runcert kept a request waiting, from its arrival until it was answered or dropped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestHeld {
    pub request: u32,
    pub held_us: u64,
}

/// A tool call that the model asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolCall {
    pub number: u32,
    pub kind: ToolKind,
    /// The step that launched the process which this one is about; for a launch, itself.
    pub process: u32,
    pub call_id: String,
    pub tool: String,
    pub arguments: Value,
    /// What a launch asks for.
    pub launch: Option<Launch>,
    /// What a write to stdin sends.
    pub input: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub argv: Vec<String>,
    /// The probe's mode, or `None` for a program that does not exist.
    pub probe: Option<Mode>,
}

/// What the runner told the model about a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolResult {
    pub step: u32,
    pub text: Excerpt,
    pub is_error: bool,
}

/// The result of `step` was due by now.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResultDue {
    pub step: u32,
    /// What happened instead, if it did not come.
    pub missing: Option<String>,
}

/// The model gave its final answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// What a live model said. The script's answer is in [`Seeded`](super::Seeded).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// The live model's reply to a request was saved in `file`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relayed {
    pub request: u32,
    pub status: u16,
    pub file: String,
}

/// The model answered a request with this HTTP error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelError {
    pub status: u16,
}
