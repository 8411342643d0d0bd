//! Server-sent events, as far as model APIs use them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Framing, WireError};

/// Ends a Chat Completions stream.
pub const DONE: &str = "data: [DONE]\n\n";

pub fn data(event: Value) -> String {
    format!("data: {event}\n\n")
}

/// An event that is named after its `type`.
pub fn named(event: Value) -> String {
    format!("event: {}\n", event["type"].as_str().unwrap_or("message")) + &data(event)
}

/// The bytes of whole events. JSON escapes its own line ends, so each one here ends a line of the stream.
pub fn framed(mut events: String, framing: &BTreeSet<Framing>) -> Vec<u8> {
    if framing.contains(&Framing::Comments) {
        events.insert_str(0, ": keep-alive\n\n");
    }
    if framing.contains(&Framing::Crlf) {
        events = events.replace('\n', "\r\n");
    }
    events.into_bytes()
}

/// The JSON of each whole event.
pub fn read(stream: &str) -> Result<Vec<Value>, WireError> {
    let (mut events, mut data) = (Vec::new(), String::new());
    for line in stream.lines() {
        if let Some(more) = line.strip_prefix("data:") {
            data.extend([more, "\n"]);
        } else if line.is_empty() {
            if !matches!(data.trim(), "" | "[DONE]") {
                events.push(serde_json::from_str(&data)?);
            }
            data.clear();
        }
    }
    Ok(events)
}
