//! An agent's requests for permission, until they are answered.

use std::collections::BTreeSet;
use std::mem;

use agent_client_protocol_schema::v1::PermissionOptionKind::{
    self, AllowAlways, AllowOnce, RejectAlways, RejectOnce,
};
use agent_client_protocol_schema::v1::{
    PermissionOptionId, RequestPermissionOutcome, RequestPermissionRequest,
    RequestPermissionResponse, SelectedPermissionOutcome,
};
use serde_json::{Value, json};

/// What the editor does with a request for permission.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Consent {
    Given,
    Refused,
    /// The story decides.
    Awaited,
}

struct Question {
    id: Value,
    session: String,
    call: String,
    /// The options that decide on this call alone, where such are offered.
    allow: Option<PermissionOptionId>,
    reject: Option<PermissionOptionId>,
}

/// Each method that answers gives the messages to send.
pub(super) struct Questions {
    pub consent: Consent,
    /// The sessions whose prompt is cancelled.
    pub cancelled: BTreeSet<String>,
    waiting: Vec<Question>,
}

impl Questions {
    pub(super) fn new(consent: Consent) -> Self {
        Self { consent, cancelled: BTreeSet::new(), waiting: Vec::new() }
    }

    pub(super) fn add(&mut self, id: &Value, request: &RequestPermissionRequest) {
        let option = |kinds: [PermissionOptionKind; 2]| {
            let offered = |kind| request.options.iter().find(|option| option.kind == kind);
            kinds.into_iter().find_map(offered).map(|option| option.option_id.clone())
        };
        self.waiting.push(Question {
            id: id.clone(),
            session: request.session_id.to_string(),
            call: request.tool_call.tool_call_id.to_string(),
            allow: option([AllowOnce, AllowAlways]),
            reject: option([RejectOnce, RejectAlways]),
        });
    }

    pub(super) fn count(&self) -> usize {
        self.waiting.len()
    }

    /// The id of the call whose request has waited longest.
    pub(super) fn oldest(&self) -> Option<String> {
        self.waiting.first().map(|question| question.call.clone())
    }

    pub(super) fn decide(&mut self, call: &str, approved: bool) -> Vec<Value> {
        let place = self.waiting.iter().position(|question| question.call == call);
        Vec::from_iter(place.map(|place| self.waiting.remove(place).answer(Some(approved))))
    }

    /// Answers each request that no story has to decide on.
    pub(super) fn settle(&mut self) -> Vec<Value> {
        let mut answers = Vec::new();
        for question in mem::take(&mut self.waiting) {
            match self.consent {
                _ if self.cancelled.contains(&question.session) => {
                    answers.push(question.answer(None))
                }
                Consent::Awaited => self.waiting.push(question),
                standing => answers.push(question.answer(Some(standing == Consent::Given))),
            }
        }
        answers
    }
}

impl Question {
    /// With no decision, or no option for it, the request is cancelled.
    fn answer(self, approved: Option<bool>) -> Value {
        let chosen = approved.and_then(|approved| if approved { self.allow } else { self.reject });
        let outcome = chosen.map_or(RequestPermissionOutcome::Cancelled, |option| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option))
        });
        json!({ "id": self.id, "result": RequestPermissionResponse::new(outcome) })
    }
}
