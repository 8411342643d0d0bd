//! What the Responses API keeps between requests, for `previous_response_id` and `item_reference`.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::http::Response;
use crate::wire::json::elements;
use crate::wire::{Rule, WireError, sse};

/// The entries of a history. Each is held once, however many responses it leads to.
pub type Entries = Vec<Arc<Value>>;

#[derive(Default)]
pub struct Store {
    /// Each response's input, with all before it, and then its output.
    responses: HashMap<String, Entries>,
    items: HashMap<String, Arc<Value>>,
}

impl Store {
    /// The whole history that a request's body stands for.
    pub fn history(&self, previous: Option<&str>, input: &[Value]) -> Result<Entries, WireError> {
        let unknown = |what: &str, id: &str| {
            WireError::Refused(Rule::KnownReference.broken_by(format!("the unknown {what} {id}")))
        };
        let mut entries = match previous {
            Some(id) => self.responses.get(id).ok_or_else(|| unknown("response", id))?.clone(),
            None => Entries::new(),
        };
        for entry in input {
            // A reference need not say that it is one.
            let is_reference = entry["type"] == "item_reference"
                || entry["type"].is_null() && entry["role"].is_null();
            entries.push(match entry["id"].as_str().filter(|_| is_reference) {
                Some(id) => self.items.get(id).ok_or_else(|| unknown("item", id))?.clone(),
                None => Arc::new(entry.clone()),
            });
        }
        Ok(entries)
    }

    /// Keeps `reply` as what followed `history`, however little of it reaches the runner.
    pub fn keep(&mut self, history: &Entries, reply: &Response) {
        let end = String::from_utf8_lossy(reply.chunks.last().map_or(&[], Vec::as_slice));
        let closing = || Some(sse::read(&end).ok()?.pop()?.get_mut("response")?.take());
        let Some(response) = serde_json::from_str(&end).ok().or_else(closing) else { return };
        let Some(id) = response["id"].as_str() else { return };
        let output = elements(&response["output"]).iter().cloned().map(Arc::new);
        let entries: Entries = history.iter().cloned().chain(output).collect();
        let named = |entry: &Arc<Value>| Some((entry["id"].as_str()?.to_owned(), entry.clone()));
        self.items.extend(entries.iter().filter_map(named));
        self.responses.insert(id.to_owned(), entries);
    }
}
