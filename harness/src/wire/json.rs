//! Reading the shapes that the APIs share. Fields that runcert has no use for are ignored, as clients add new ones often.

use serde_json::Value;

use super::transcript::Transcript;
use super::{Conversation, Offer, Tool, WireError};

pub fn string(value: &Value, field: &'static str) -> Result<String, WireError> {
    value[field].as_str().map(String::from).ok_or(WireError::Field { field, expected: "a string" })
}

pub fn array<'a>(value: &'a Value, field: &'static str) -> Result<&'a [Value], WireError> {
    value[field]
        .as_array()
        .map(Vec::as_slice)
        .ok_or(WireError::Field { field, expected: "an array" })
}

/// The elements of an optional array.
pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a content field, which is a string or a list of parts.
pub fn text(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.into(),
        None => elements(content)
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

/// Tool arguments that travel as JSON inside a string. Models do write broken JSON there, which stays a string.
pub fn arguments(encoded: &str) -> Value {
    serde_json::from_str(encoded).unwrap_or_else(|_| encoded.into())
}

/// Tool arguments for an API that carries them as an object, if they are one.
pub fn object(encoded: &str) -> Option<Value> {
    Some(arguments(encoded)).filter(Value::is_object)
}

/// A tool that is described by `name` and, under `schema`, the JSON Schema of its arguments.
pub fn tool(described: &Value, schema: &str) -> Option<Tool> {
    let (name, parameters) = (described["name"].as_str()?.into(), described[schema].clone());
    Some(Tool { name, namespace: None, parameters, is_custom: described["type"] == "custom" })
}

/// The schema that a reply's `format` demands, if it demands JSON.
pub fn format(format: &Value, schema: &Value) -> Option<Value> {
    format["type"].as_str()?.starts_with("json").then(|| schema.clone())
}

/// The conversation of a body with `model` and `stream` at its top.
pub fn conversation(
    body: &Value,
    offer: Offer,
    transcript: Transcript,
) -> Result<Conversation, WireError> {
    let (items, flaws) = transcript.finish();
    let (model, streaming) = (string(body, "model")?, body["stream"] == true);
    Ok(Conversation { model, streaming, offer, items, flaws, ..Conversation::default() })
}
