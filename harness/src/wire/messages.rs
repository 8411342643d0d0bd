//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::json::{self, array, elements, string, text};
use super::{
    Conversation, Dialect, Finish, Item, LISTED_MODEL, Part, Reply, Usage, WireError, fresh_id, sse,
};

pub struct Messages;

impl Dialect for Messages {
    fn is_turn(&self, path: &str) -> bool {
        path.ends_with("/messages")
    }

    fn auxiliary(&self, path: &str) -> Option<Value> {
        if path.ends_with("/messages/count_tokens") {
            return Some(json!({"input_tokens": Usage::default().input}));
        }
        let id = LISTED_MODEL;
        let model = json!({"type": "model", "id": id, "display_name": id, "created_at": "1970-01-01T00:00:00Z"});
        path.ends_with("/models")
            .then(|| json!({"data": [model], "has_more": false, "first_id": id, "last_id": id}))
    }

    fn conversation(&self, _: &str, body: &Value) -> Result<Conversation, WireError> {
        let mut items = Vec::from_iter(Item::said("system", text(&body["system"])));
        for message in array(body, "messages")? {
            items.extend(read_content(&string(message, "role")?, &message["content"])?);
        }
        json::conversation(body, "/name", items)
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let blocks = reply.parts.iter().map(|part| match part {
            Part::Text(text) => json!({"type": "text", "text": text}),
            Part::Call { id, name, arguments } => {
                let input = json::object(arguments).unwrap_or_else(|| json!({}));
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            }
        });
        message(conversation, &Vec::from_iter(blocks), Some(stop_reason(reply)), reply.usage)
    }

    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String> {
        let begun = message(conversation, &[], None, reply.usage);
        let mut events = vec![sse::named(json!({"type": "message_start", "message": begun}))];
        for (index, part) in reply.parts.iter().enumerate() {
            events.extend(block_events(index, part).map(sse::named));
        }
        let stop = json!({"stop_reason": stop_reason(reply), "stop_sequence": null});
        let closing = [
            json!({"type": "message_delta", "delta": stop, "usage": {"output_tokens": reply.usage.output}}),
            json!({"type": "message_stop"}),
        ];
        events.push(closing.map(sse::named).concat());
        events
    }

    fn events_ending(&self, _: &Part) -> usize {
        1
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": message}})
    }

    fn read_plain(&self, body: &Value) -> Result<Vec<Item>, WireError> {
        read_content(&string(body, "role")?, &body["content"])
    }

    fn read_stream(&self, events: &[Value]) -> Result<Vec<Item>, WireError> {
        if !events.iter().any(|event| event["type"] == "message_stop") {
            return Err(WireError::Incomplete);
        }
        let blocks = events.iter().filter(|event| event["type"] == "content_block_start").map(|start| {
            let deltas = events.iter().filter(|event| event["index"] == start["index"]);
            let joined = |field| deltas.clone().filter_map(|event| event["delta"][field].as_str()).collect::<String>();
            let (block, input) = (&start["content_block"], joined("partial_json"));
            json!({
                "type": block["type"], "id": block["id"], "name": block["name"],
                "text": text(&block["text"]) + &joined("text"),
                "input": if input.is_empty() { block["input"].clone() } else { json::arguments(&input) },
            })
        });
        read_content("assistant", &blocks.collect())
    }
}

fn read_content(role: &str, content: &Value) -> Result<Vec<Item>, WireError> {
    let mut items = Vec::from_iter(content.as_str().and_then(|text| Item::said(role, text.into())));
    for block in elements(content) {
        match string(block, "type")?.as_str() {
            "text" => items.extend(Item::said(role, string(block, "text")?)),
            "tool_use" => items.push(Item::Call {
                id: string(block, "id")?,
                name: string(block, "name")?,
                arguments: block["input"].clone(),
            }),
            "tool_result" => items.push(Item::Result {
                id: string(block, "tool_use_id")?,
                text: text(&block["content"]),
                is_error: block["is_error"] == true,
            }),
            _ => {}
        }
    }
    Ok(items)
}

fn block_events(index: usize, part: &Part) -> [Value; 3] {
    let (empty, delta) = match part {
        Part::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}))
        }
        Part::Call { id, name, arguments } => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments}),
        ),
    };
    [
        json!({"type": "content_block_start", "index": index, "content_block": empty}),
        json!({"type": "content_block_delta", "index": index, "delta": delta}),
        json!({"type": "content_block_stop", "index": index}),
    ]
}

fn message(
    conversation: &Conversation,
    content: &[Value],
    stop_reason: Option<&str>,
    usage: Usage,
) -> Value {
    json!({
        "id": fresh_id("msg_"), "type": "message", "role": "assistant", "model": conversation.model,
        "content": content, "stop_reason": stop_reason, "stop_sequence": null,
        "usage": {"input_tokens": usage.input, "output_tokens": usage.output},
    })
}

fn stop_reason(reply: &Reply) -> &'static str {
    match reply.finish {
        Finish::Complete if reply.has_calls() => "tool_use",
        Finish::Complete => "end_turn",
        Finish::TokenLimit => "max_tokens",
        Finish::Filtered => "refusal",
    }
}
