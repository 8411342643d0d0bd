//! Server-sent events, as far as model APIs use them.

use serde_json::Value;

use super::WireError;

/// Ends a Chat Completions stream.
pub const DONE: &str = "data: [DONE]\n\n";

pub fn data(event: Value) -> String {
    format!("data: {event}\n\n")
}

/// An event that is named after its `type`.
pub fn named(event: Value) -> String {
    format!("event: {}\n", event["type"].as_str().unwrap_or("message")) + &data(event)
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
