//! The provider's HTTP API for retained runs. The doc comments are those of the published schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::provider::Route;
use crate::{json_objects, json_words};

pub const OFFER: Route = Route("GET /v1/provider");
pub const CREATE: Route = Route("POST /v1/environments");
pub const ENVIRONMENT: Route = Route("GET /v1/environments/{environment}");
pub const DESTROY: Route = Route("DELETE /v1/environments/{environment}");
pub const SESSION: Route = Route("GET /v1/environments/{environment}/sessions/{session}");
pub const DISPATCH: Route = Route("POST /v1/environments/{environment}/executions");
pub const EXECUTION: Route = Route("GET /v1/environments/{environment}/executions/{execution}");
pub const EVENTS: Route = Route("GET /v1/environments/{environment}/executions/{execution}/events");
pub const RECEIPT: Route =
    Route("GET /v1/environments/{environment}/executions/{execution}/receipt");
pub const CANCEL: Route =
    Route("POST /v1/environments/{environment}/executions/{execution}/cancel");
pub const ANSWER: Route =
    Route("POST /v1/environments/{environment}/executions/{execution}/answers");
pub const ATTACH: Route =
    Route("POST /v1/environments/{environment}/executions/{execution}/attachments");
pub const ACT: Route = Route("POST /v1/attachments/{attachment}/actions");
pub const OUTPUT: Route = Route("GET /v1/attachments/{attachment}/output");
pub const DETACH: Route = Route("DELETE /v1/attachments/{attachment}");

json_words! { "snake_case":
    pub enum Mode { Headless, Interactive }

    pub enum RunStatus { Running, Completed, Failed, Cancelled }

    /// What became of a cancel or an answer. The provider itself says only `accepted`, `rejected`
    /// or `already_terminal`.
    pub enum OperationStatus { Accepted, Replayed, Conflict, Rejected, AlreadyTerminal, Unknown }

    /// What a cancel has done to the run.
    pub enum Effect { Cancelled, CancelRequested, NotLive, None }
}

json_objects! {
    pub struct Offer {
        pub name: String,
        /// Whether runs can be attached to.
        pub interactive: bool,
    }

    /// While the key's environment exists, a repeat returns it and ignores the other members.
    pub struct Create {
        pub idempotency_key: String,
        #[serde(default)]
        pub env: BTreeMap<String, String>,
        #[serde(default)]
        pub secrets: BTreeMap<String, String>,
        #[serde(default)]
        pub provider_options: Map<String, Value>,
    }

    pub struct Environment {
        pub environment_id: String,
        pub idempotency_key: String,
    }

    pub struct Teardown {
        pub environment_id: String,
        pub destroyed: bool,
    }

    pub struct RunIds {
        pub session_id: String,
        pub execution_id: String,
        pub run_id: String,
    }

    /// A repeat with the same execution id returns the first execution and starts nothing.
    pub struct Dispatch {
        #[serde(flatten)]
        pub ids: RunIds,
        pub request_digest: String,
        pub mode: Mode,
        pub prompt: String,
        pub profile: Map<String, Value>,
    }

    pub struct Execution {
        pub environment_id: String,
        #[serde(flatten)]
        pub ids: RunIds,
        pub request_digest: String,
        pub status: RunStatus,
        /// Differs for each process, also for one that takes another's place under the same ids.
        pub incarnation: String,
    }

    /// The point at which a turn ended.
    pub struct Boundary {
        pub session_id: String,
        pub execution_id: String,
        pub digest: String,
    }

    pub struct Session {
        /// That of the session's latest turn; null while that runs.
        pub boundary: Option<Boundary>,
    }

    pub struct Position {
        /// Opaque.
        pub cursor: String,
        /// Counts from 1.
        pub sequence: u64,
    }

    pub struct Event {
        #[serde(flatten)]
        pub position: Position,
        pub execution_id: String,
        /// `text`, `reasoning`, `tool_call`, `tool_result`, `interaction`, `child_task`,
        /// `progress` or `end`.
        #[serde(rename = "type")]
        pub kind: String,
        #[serde(flatten)]
        pub fields: Map<String, Value>,
    }

    pub struct Receipt {
        pub execution_id: String,
        pub usd: f64,
    }

    pub struct CancelOrder {
        pub operation_id: String,
        pub reason: String,
    }

    pub struct AnswerOrder {
        pub operation_id: String,
        pub interaction_id: String,
        pub answer: String,
    }

    /// Once an operation id is accepted, a repeat gets the same acknowledgement and does nothing.
    pub struct Acknowledgement {
        pub operation_id: String,
        pub session_id: String,
        pub execution_id: String,
        pub status: OperationStatus,
        /// Of an accepted cancel: `cancelled` or `cancel_requested`.
        pub effect: Option<Effect>,
        /// Of an accepted cancel. It is a credential.
        pub proof: Option<String>,
    }

    pub struct Attachment {
        pub attachment_id: String,
        /// Of the process that this attachment is bound to.
        pub incarnation: String,
    }

    pub struct Acted {
        pub acknowledged: bool,
    }

    /// A piece of a terminal's output.
    pub struct Frame {
        /// Counts from 1.
        pub sequence: u64,
        pub data: String,
    }

    pub struct Page {
        pub frames: Vec<Frame>,
        pub more: bool,
    }
}

/// Something done to a terminal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Action {
    /// Types the text and a newline.
    Prompt {
        text: String,
    },
    /// Types exactly this.
    Input {
        data: String,
    },
    Resize {
        columns: u16,
        rows: u16,
    },
    /// Ends the process.
    Close,
}

/// The bodies of the provider's API, by route.
#[derive(JsonSchema)]
#[schemars(title = "The provider of retained runs", rename_all = "camelCase")]
pub struct Bodies {
    pub offer: Option<Offer>,
    pub create: Option<Exchange<Create, Environment>>,
    pub environment: Option<Environment>,
    pub destroy: Option<Teardown>,
    pub session: Option<Session>,
    pub dispatch: Option<Exchange<Dispatch, Execution>>,
    pub execution: Option<Execution>,
    pub events: Option<Event>,
    pub receipt: Option<Receipt>,
    pub cancel: Option<Exchange<CancelOrder, Acknowledgement>>,
    pub answer: Option<Exchange<AnswerOrder, Acknowledgement>>,
    pub attach: Option<Attachment>,
    pub act: Option<Exchange<Action, Acted>>,
    pub output: Option<Page>,
    pub detach: Option<Acted>,
}

#[derive(JsonSchema)]
#[schemars(inline)]
pub struct Exchange<Request, Reply> {
    pub request: Request,
    pub reply: Reply,
}
