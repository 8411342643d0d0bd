//! OpenAI's Chat Completions API.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::json::{self, array, elements, string, text};
use super::{
    Conversation, Dialect, Finish, Item, LISTED_MODEL, Part, Reply, Usage, WireError, fresh_id, sse,
};

pub struct ChatCompletions;

impl Dialect for ChatCompletions {
    fn is_turn(&self, path: &str) -> bool {
        path.ends_with("/chat/completions")
    }

    fn auxiliary(&self, path: &str) -> Option<Value> {
        let model =
            json!({"id": LISTED_MODEL, "object": "model", "created": 1, "owned_by": "runcert"});
        path.ends_with("/models").then(|| json!({"object": "list", "data": [model]}))
    }

    fn conversation(&self, _: &str, body: &Value) -> Result<Conversation, WireError> {
        let mut items = Vec::new();
        for message in array(body, "messages")? {
            items.extend(read_message(message)?);
        }
        json::conversation(body, "/function/name", items)
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let (message, finish) = (write_message(&reply.parts, 0), finish_reason(reply));
        json!({
            "id": fresh_id("chatcmpl-"), "object": "chat.completion", "created": 1, "model": conversation.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage(reply.usage),
        })
    }

    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String> {
        let id = fresh_id("chatcmpl-");
        let chunk = |delta: Value, finish: Option<&str>| {
            sse::data(json!({
                "id": id, "object": "chat.completion.chunk", "created": 1, "model": conversation.model,
                "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": finish.map(|_| usage(reply.usage)),
            }))
        };
        let mut events = vec![chunk(json!({"role": "assistant", "content": ""}), None)];
        let mut calls = 0;
        for part in &reply.parts {
            events.push(chunk(write_message(std::slice::from_ref(part), calls), None));
            calls += usize::from(matches!(part, Part::Call { .. }));
        }
        events.push(chunk(json!({}), Some(finish_reason(reply))) + sse::DONE);
        events
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let (kind, code) = match status {
            401 => ("invalid_request_error", Some("invalid_api_key")),
            429 => ("rate_limit_error", Some("rate_limit_exceeded")),
            500.. => ("server_error", None),
            _ => ("invalid_request_error", None),
        };
        json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
    }

    fn read_plain(&self, body: &Value) -> Result<Vec<Item>, WireError> {
        let choice = array(body, "choices")?.first().ok_or(WireError::Incomplete)?;
        read_message(&choice["message"])
    }

    fn read_stream(&self, events: &[Value]) -> Result<Vec<Item>, WireError> {
        let choices: Vec<_> = events.iter().map(|event| &event["choices"][0]).collect();
        if !choices.iter().any(|choice| choice["finish_reason"].is_string()) {
            return Err(WireError::Incomplete);
        }
        let said =
            choices.iter().filter_map(|choice| choice["delta"]["content"].as_str()).collect();
        let mut calls = BTreeMap::<_, [String; 3]>::new();
        for piece in choices.iter().flat_map(|choice| elements(&choice["delta"]["tool_calls"])) {
            let [id, name, arguments] = calls.entry(piece["index"].as_u64()).or_default();
            // Some servers repeat the id and the name with every piece of the arguments.
            for (known, value) in [(id, &piece["id"]), (name, &piece["function"]["name"])] {
                if known.is_empty() {
                    *known = text(value);
                }
            }
            arguments.push_str(&text(&piece["function"]["arguments"]));
        }
        let calls = calls.into_values().map(|[id, name, raw]| Item::Call {
            id,
            name,
            arguments: json::arguments(&raw),
        });
        Ok(Item::said("assistant", said).into_iter().chain(calls).collect())
    }
}

fn read_message(message: &Value) -> Result<Vec<Item>, WireError> {
    let (role, content) = (string(message, "role")?, text(&message["content"]));
    if role == "tool" {
        return Ok(vec![Item::Result {
            id: string(message, "tool_call_id")?,
            text: content,
            is_error: false,
        }]);
    }
    let calls = elements(&message["tool_calls"]).iter().map(|call| {
        let arguments = json::arguments(&string(&call["function"], "arguments")?);
        Ok(Item::Call {
            id: string(call, "id")?,
            name: string(&call["function"], "name")?,
            arguments,
        })
    });
    Item::said(&role, content).map(Ok).into_iter().chain(calls).collect()
}

/// The assistant's message, which has one text for all of `parts`.
fn write_message(parts: &[Part], earlier_calls: usize) -> Value {
    let (mut said, mut calls) = (String::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text(text) => said.push_str(text),
            Part::Call { id, name, arguments } => calls.push(json!({
                "index": earlier_calls + calls.len(), "id": id, "type": "function",
                "function": {"name": name, "arguments": arguments},
            })),
        }
    }
    if calls.is_empty() {
        return json!({"role": "assistant", "content": said});
    }
    json!({"role": "assistant", "content": (!said.is_empty()).then_some(said), "tool_calls": calls})
}

fn finish_reason(reply: &Reply) -> &'static str {
    match reply.finish {
        Finish::Complete if reply.has_calls() => "tool_calls",
        Finish::Complete => "stop",
        Finish::TokenLimit => "length",
        Finish::Filtered => "content_filter",
    }
}

fn usage(usage: Usage) -> Value {
    json!({"prompt_tokens": usage.input, "completion_tokens": usage.output, "total_tokens": usage.total()})
}
