//! The verbs and records of retained runs. The doc comments are those of the published schemas.

use std::collections::BTreeMap;

use runcert_harness::manifest::{Retained, Verb};
use runcert_harness::provider::retained::api::{
    Action, Boundary, Effect, Event, Exchange, Frame, Mode, OperationStatus, Position, RunIds,
    RunStatus,
};
use runcert_harness::{json_objects, json_words};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

json_words! { "snake_case":
    pub enum Outcome { Recovered, NotFound, Unverifiable }
}

json_words! { "kebab-case":
    pub enum Reason {
        UnknownNode,
        NotLive,
        ExecutorExposesNoInteractiveSession,
        ProviderHasNoInteractiveContract,
        InteractiveSessionNotStarted,
    }

    pub enum SpawnStatus { Completed, Failed, Cancelled, NotStarted, Unknown }

    pub enum Provenance { ProviderReceipt, BillingReceipt, CatalogEstimate, Uncaptured }
}

json_words! { "SCREAMING_SNAKE_CASE":
    pub enum Code {
        InvalidRequest,
        MaterialChanged,
        EnvironmentMismatch,
        BoundaryMismatch,
        ProcessMismatch,
        ProviderMismatch,
        ProviderFailed,
        StoreFailed,
        UnknownProfile,
    }
}

json_objects! {
    /// Printed in place of any reply, with an exit code other than 0.
    pub struct Refusal { pub error: Error }

    pub struct Error { pub code: Code }

    /// Names a run before the provider knows of it.
    pub struct Turn { pub idempotency_key: String, pub turn_id: String }

    pub struct ControlRef {
        /// The name that the provider gives for itself.
        pub provider: String,
        pub environment_id: String,
        #[serde(flatten)]
        pub ids: RunIds,
    }

    /// The material of a run: a replay repeats every member.
    pub struct Start {
        #[serde(flatten)]
        pub turn: Turn,
        pub mode: Mode,
        pub prompt: String,
        pub profile: Map<String, Value>,
        pub env: BTreeMap<String, String>,
        pub secrets: BTreeMap<String, String>,
        pub provider_options: Map<String, Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub session_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub execution_id: Option<String>,
        /// An environment that exists already.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub environment_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub continues: Option<Continuation>,
    }

    /// The turn that a further one follows, and where it ended.
    pub struct Continuation { pub control_ref: ControlRef, pub boundary: Boundary }

    pub struct Started { pub control_ref: ControlRef }

    pub struct Recovery {
        pub outcome: Outcome,
        /// Only with `recovered`.
        pub control_ref: Option<ControlRef>,
    }

    pub struct Follow {
        pub control_ref: ControlRef,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub after: Option<Position>,
        /// Return after this many events, although the run goes on.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub limit: Option<usize>,
    }

    pub struct Followed {
        pub events: Vec<Event>,
        /// The child tasks among these events.
        pub children: Vec<ChildTask>,
        pub status: RunStatus,
        pub result: Option<Value>,
        pub boundary: Option<Boundary>,
    }

    pub struct ChildTask { pub task_id: String, pub children: Vec<ChildTask> }

    pub struct Operation {
        pub control_ref: ControlRef,
        pub operation_id: String,
        /// How long to wait for an acknowledgement. A retry may change it.
        pub deadline_ms: u64,
    }

    pub struct Cancel {
        #[serde(flatten)]
        pub operation: Operation,
        pub reason: String,
    }

    pub struct Cancelled {
        pub status: OperationStatus,
        pub effect: Effect,
        /// With `accepted` and `replayed`.
        pub proof_digest: Option<String>,
    }

    pub struct Answer {
        #[serde(flatten)]
        pub operation: Operation,
        pub interaction_id: String,
        pub answer: String,
    }

    pub struct Answered { pub status: OperationStatus }

    pub struct Attach {
        #[serde(flatten)]
        pub turn: Turn,
        pub actions: Vec<Action>,
    }

    pub struct Batch {
        pub slots: usize,
        pub teardown_deadline_ms: u64,
        /// Prices by model.
        pub catalog: BTreeMap<String, Price>,
        pub spawns: Vec<Start>,
    }

    pub struct Price { pub input_usd_per_million: f64, pub output_usd_per_million: f64 }

    pub struct BatchResult {
        /// In the order of the request.
        pub spawns: Vec<Spawn>,
        pub cost: Amount,
        /// Absent when every teardown was acknowledged.
        pub teardown_unconfirmed: Option<Vec<Unconfirmed>>,
    }

    pub struct Spawn {
        #[serde(flatten)]
        pub turn: Turn,
        pub status: SpawnStatus,
        /// Absent with `not-started`.
        pub cost: Option<Cost>,
    }

    pub struct Unconfirmed {
        #[serde(flatten)]
        pub turn: Turn,
        pub environment_id: String,
    }

    pub struct Amount {
        /// What receipts prove. Unless `usdKnown`, the true amount is this or more.
        pub usd: f64,
        pub usd_known: bool,
        /// The catalog's price for what has no receipt. It is not part of `usd`.
        pub usd_estimated: Option<f64>,
    }

    pub struct Cost {
        #[serde(flatten)]
        pub amount: Amount,
        pub provenance: Provenance,
        pub input_tokens: Option<u64>,
        pub output_tokens: Option<u64>,
    }

    pub struct ListJournal {}

    pub struct Journal { pub entries: Vec<Value> }

    pub struct FetchProfile { pub profile_ref: String }

    pub struct StoredProfile {
        /// The stored JSON text. Its member `profile` is the profile.
        pub content: String,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Attached {
    Attached {
        /// How many of the actions, from the first on, the provider acknowledged.
        acknowledged: usize,
        history: Vec<Frame>,
    },
    Unavailable {
        reason: Reason,
    },
}

/// A request, with the verb that takes it and the reply that it gets.
pub trait Request: Serialize + DeserializeOwned {
    type Reply: DeserializeOwned;
    const NAME: &str;
    fn verb(section: &Retained) -> &Verb;
}

macro_rules! requests {
    ($($member:ident: $verb:ident($request:ty) -> $reply:ty;)+) => {
        $(impl Request for $request {
            type Reply = $reply;
            const NAME: &str = stringify!($verb);
            fn verb(section: &Retained) -> &Verb {
                &section.$verb
            }
        })+

        /// What each verb reads on stdin and prints on stdout.
        #[derive(JsonSchema)]
        #[schemars(title = "The verbs of retained runs", rename_all = "camelCase")]
        pub struct Verbs {
            $(pub $member: Option<Exchange<$request, $reply>>,)+
            pub refusal: Option<Refusal>,
        }
    };
}

requests! {
    start: start(Start) -> Started;
    recover: recover(Turn) -> Recovery;
    events: events(Follow) -> Followed;
    cancel: cancel(Cancel) -> Cancelled;
    answer: answer(Answer) -> Answered;
    attach: attach(Attach) -> Attached;
    batch: batch(Batch) -> BatchResult;
    journal: journal(ListJournal) -> Journal;
    journal_profile: journal(FetchProfile) -> StoredProfile;
}
