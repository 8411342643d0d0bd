//! A conversation with a model, free of any one API's shape.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What one request shows the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub model: String,
    pub streaming: bool,
    /// The reply's text has to be a JSON object.
    pub wants_json: bool,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub items: Vec<Item>,
}

/// One entry of the history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Item {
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
    /// The ids of the calls that no later result answers. A result answers one call, also when an id is repeated.
    pub fn unanswered_calls(&self) -> Vec<&str> {
        let mut open = BTreeSet::new();
        for (place, item) in self.items.iter().enumerate() {
            match item {
                Item::Call { id, .. } => {
                    open.insert((id.as_str(), place));
                }
                Item::Result { id, .. } => {
                    let id = id.as_str();
                    if let Some(&oldest) = open.range((id, 0)..(id, place)).next() {
                        open.remove(&oldest);
                    }
                }
                _ => {}
            }
        }
        let mut open = Vec::from_iter(open);
        open.sort_by_key(|(_, place)| *place);
        open.into_iter().map(|(id, _)| id).collect()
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
}
