//! The fields that each kind of ledger record must have. Any other field is allowed.

use serde_json::Value;

use super::{APPROVED, OBSERVATION, RECEIPT, RECONCILED};

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    String,
    Integer,
    Boolean,
}

impl Kind {
    pub fn fits(self, value: &Value) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Integer => value.is_u64(),
            Self::Boolean => value.is_boolean(),
        }
    }
}

/// Names, by their kind.
pub type Fields = &'static [(Kind, &'static [&'static str])];

/// A task line, the runtime state, and the reconciliation event.
pub const RUN_STATE: Fields =
    &[(Kind::String, &["agentId", "taskId", "runId", "sessionId", "status", "phase"])];
pub const EVENT: Fields = &[(Kind::String, &["eventType"])];
/// Every line of `agent.db`.
pub const DB_LINE: Fields = &[(Kind::String, &["recordType"])];
/// Every line of `agent.db` whose type is in [`BY_RECORD_TYPE`].
pub const RUN_RECORD: Fields = &[(Kind::String, &["agentId", "runId"])];

const OUTCOME: Fields = &[(Kind::String, &["actionId", "actionFingerprint", "tool", "status"])];

pub const BY_RECORD_TYPE: [(&str, Fields); 8] = [
    (
        "agent.runtime.command.start",
        &[(
            Kind::String,
            &["actionId", "actionFingerprint", "processId", "status", "cursor", "nextCursor"],
        )],
    ),
    (
        "agent.runtime.command.poll",
        &[(Kind::String, &["actionId", "processId", "status", "cursor", "nextCursor"])],
    ),
    (
        "agent.runtime.command.stdin",
        &[
            (Kind::String, &["actionId", "processId", "contentSha256"]),
            (Kind::Integer, &["bytesWritten"]),
            (Kind::Boolean, &["eof"]),
        ],
    ),
    (
        "agent.runtime.command.terminate",
        &[
            (Kind::String, &["actionId", "processId", "status", "cursor", "nextCursor"]),
            (Kind::Boolean, &["needsReconciliation"]),
        ],
    ),
    (APPROVED, &[(Kind::String, &["actionId", "tool"])]),
    (OBSERVATION, OUTCOME),
    (RECEIPT, OUTCOME),
    (
        RECONCILED,
        &[
            (Kind::String, &["taskId", "sessionId", "processId", "ownerBootId", "status"]),
            (Kind::Boolean, &["needsReconciliation"]),
        ],
    ),
];

/// What a process record and its transcript share.
pub const PROCESS_IDENTITY: &[&str] = &[
    "agentId",
    "taskId",
    "runId",
    "conversationSessionId",
    "startActionId",
    "startActionFingerprint",
    "processId",
];

/// The times that depend on how far the process got are not listed.
pub const PROCESS: Fields = &[
    (Kind::String, PROCESS_IDENTITY),
    (
        Kind::String,
        &["schemaVersion", "ownerBootId", "program", "cwd", "status", "outputRef", "outputSha256"],
    ),
    (Kind::Integer, &["startedAt", "updatedAt", "outputBytes"]),
    (Kind::Boolean, &["needsReconciliation", "sourceChanged"]),
];

pub const TRANSCRIPT: Fields = &[
    (Kind::String, PROCESS_IDENTITY),
    (Kind::String, &["schemaVersion", "output", "outputSha256"]),
    (Kind::Integer, &["outputBytes"]),
];
