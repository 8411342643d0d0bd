//! Reading the shapes that the APIs share. Fields that runcert has no use for are ignored, as clients add new ones often.

use serde_json::Value;

use super::{Conversation, Item, WireError};

/// Where Chat Completions, Responses and Messages name the format of a reply.
const FORMATS: [&str; 3] =
    ["/response_format/type", "/text/format/type", "/output_config/format/type"];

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

/// The conversation of a body with `model`, `stream` and `tools` at its top, where `tool_name` points at a tool's name.
pub fn conversation(
    body: &Value,
    tool_name: &str,
    items: Vec<Item>,
) -> Result<Conversation, WireError> {
    let tools =
        elements(&body["tools"]).iter().filter_map(|tool| tool.pointer(tool_name)?.as_str());
    Ok(Conversation {
        model: string(body, "model")?,
        streaming: body["stream"] == true,
        wants_json: FORMATS
            .iter()
            .filter_map(|at| body.pointer(at)?.as_str())
            .any(|format| format.starts_with("json")),
        tools: tools.map(String::from).collect(),
        items,
    })
}
