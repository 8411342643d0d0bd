//! A conversation with a model, free of any one API's shape.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::transcript::Pairing;
use super::{Flaw, Offer, Reasoning};

/// What one request shows the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    pub model: String,
    pub streaming: bool,
    pub offer: Offer,
    pub items: Vec<Item>,
    /// Why the maker's API would refuse it.
    pub flaws: Vec<Flaw>,
    pub reasoning: Reasoning,
    /// The settings that a reply repeats.
    pub echoed: Map<String, Value>,
    /// The history as the API has it, if that is to be stored with the reply.
    pub to_store: Option<Vec<Arc<Value>>>,
}

/// One entry of the history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Item {
    /// A system or developer message, or the request's instructions.
    System {
        text: String,
    },
    User {
        text: String,
    },
    Assistant {
        text: String,
    },
    Call {
        id: String,
        name: String,
        arguments: Value,
    },
    /// `text` is what the model would read; `is_error` is set only where the API has such a flag.
    Result {
        id: String,
        text: String,
        is_error: bool,
    },
}

impl Conversation {
    /// The ids of the calls that no later result answers.
    pub fn unanswered_calls(&self) -> Vec<&str> {
        let mut pairing = Pairing::default();
        for (place, item) in self.items.iter().enumerate() {
            pairing.follow(place, item);
        }
        pairing.unanswered()
    }
}

impl Item {
    /// What `role` said, unless that is nothing.
    pub(super) fn said(role: &str, text: String) -> Option<Self> {
        (!text.is_empty()).then_some(match role {
            "system" | "developer" => Self::System { text },
            "assistant" | "model" => Self::Assistant { text },
            _ => Self::User { text },
        })
    }

    /// Whether the model can read `words` here, under whatever role. An answer can be an argument.
    pub fn holds(&self, words: &str) -> bool {
        match self {
            Self::System { text }
            | Self::User { text }
            | Self::Assistant { text }
            | Self::Result { text, .. } => text.contains(words),
            Self::Call { arguments, .. } => any_text_holds(arguments, words),
        }
    }
}

fn any_text_holds(value: &Value, words: &str) -> bool {
    match value {
        Value::String(text) => text.contains(words),
        Value::Array(items) => items.iter().any(|item| any_text_holds(item, words)),
        Value::Object(members) => members.values().any(|member| any_text_holds(member, words)),
        _ => false,
    }
}
