//! Anthropic's Messages API.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::json::{self, array, elements, string, text};
use super::transcript::{Side, Transcript};
use super::{
    Api, Conversation, Dialect, Finish, Item, LISTED_MODEL, Offer, Part, Reasoning, Reply, Rule,
    Store, Usage, WireError, fault, fresh_id, sse,
};

pub struct Messages;

impl Dialect for Messages {
    fn is_turn(&self, path: &str) -> bool {
        path.ends_with("/messages")
    }

    fn token_count(&self, path: &str) -> Option<Value> {
        path.ends_with("/messages/count_tokens")
            .then(|| json!({"input_tokens": Usage::default().input}))
    }

    fn model(&self, id: &str) -> Value {
        json!({
            "type": "model", "id": id, "display_name": id, "created_at": "1970-01-01T00:00:00Z",
            "lifecycle": "active",
        })
    }

    fn model_list(&self) -> Value {
        let id = LISTED_MODEL;
        json!({"data": [self.model(id)], "has_more": false, "first_id": id, "last_id": id})
    }

    fn conversation(&self, _: &str, body: &Value, _: &Store) -> Result<Conversation, WireError> {
        let (messages, mut transcript) = (array(body, "messages")?, Transcript::default());
        transcript.add(Item::said("system", text(&body["system"])));
        for message in messages {
            read_message(&mut transcript, message).map_err(WireError::in_history)?;
        }
        check_messages(&mut transcript, messages);
        let (choice, format) = (&body["tool_choice"], &body["output_config"]["format"]);
        let format = body.get("output_format").unwrap_or(format);
        let tools = elements(&body["tools"]).iter();
        let offer = Offer {
            tools: tools.filter_map(|tool| json::tool(tool, "input_schema")).collect(),
            only: match choice["type"].as_str() {
                Some("none") => Some(Vec::new()),
                Some("tool") => Some(vec![string(choice, "name")?]),
                _ => None,
            },
            must_call: choice["type"] == "any" || choice["type"] == "tool",
            format: json::format(format, &format["schema"]),
        };
        let reasoning = Reasoning::of_messages(body, messages);
        Ok(Conversation { reasoning, ..json::conversation(body, offer, transcript)? })
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let blocks = reply.parts.iter().map(|part| match part {
            Part::Text(text) => json!({"type": "text", "text": text}),
            Part::Reasoning { text: Some(text), seal } => {
                json!({"type": "thinking", "thinking": text, "signature": seal})
            }
            Part::Reasoning { text: None, seal } => {
                json!({"type": "redacted_thinking", "data": seal})
            }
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
            events.extend(block_events(index, part, reply).map(sse::named));
        }
        if reply.finish == Finish::Failed {
            events.push(sse::named(fault::body(Api::Messages, reply)));
            return events;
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

/// The API joins messages of one role that follow each other, and wants results before all else in
/// a user's.
fn read_message(transcript: &mut Transcript, message: &Value) -> Result<(), WireError> {
    let role = string(message, "role")?;
    for block in blocks(&message["content"]) {
        match role.as_str() {
            "system" => {}
            "assistant" => transcript.turn_to(Side::Model),
            _ if block["type"] == "tool_result" => transcript.turn_to(Side::Results),
            _ => transcript.turn_to(Side::User),
        }
        transcript.add(read_block(&role, block)?);
    }
    Ok(())
}

/// A string stands for one block.
fn blocks(content: &Value) -> &[Value] {
    if content.is_string() { std::slice::from_ref(content) } else { elements(content) }
}

fn text_of(block: &Value) -> Option<&str> {
    block.as_str().or(block["text"].as_str().filter(|_| block["type"] == "text"))
}

fn check_messages(transcript: &mut Transcript, messages: &[Value]) {
    transcript.require(!messages.is_empty(), Rule::NotEmpty, || "no message at all".into());
    let mut ids = HashSet::new();
    for (place, message) in messages.iter().enumerate() {
        // The last message may be the start of the reply.
        let may_be_blank = message["role"] == "system"
            || message["role"] == "assistant" && place + 1 == messages.len();
        let blocks = blocks(&message["content"]);
        let is_blank = |block| text_of(block).is_some_and(|text| text.trim_ascii().is_empty());
        let has_substance = may_be_blank || !blocks.iter().all(is_blank);
        transcript.require(has_substance, Rule::NotEmpty, || format!("a blank message {place}"));
        for block in blocks {
            let found = |what: &str| format!("{what} in message {place}");
            let has_text = may_be_blank || text_of(block) != Some("");
            transcript.require(has_text, Rule::NotEmpty, || found("an empty text block"));
            if block["type"] == "tool_result" && block["is_error"] == true {
                let has_content = ![json!(""), json!([])].contains(&block["content"]);
                transcript.require(has_content, Rule::NotEmpty, || found("an empty error result"));
            }
            if let Some(id) = block["id"].as_str().filter(|_| block["type"] == "tool_use") {
                let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
                let is_lawful = !id.is_empty() && id.chars().all(is_plain);
                transcript.require(is_lawful, Rule::LawfulId, || found(&format!("the id {id:?}")));
                transcript.require(ids.insert(id), Rule::UniqueId, || format!("two calls as {id}"));
                let no_object = || found("an `input` that is no object");
                transcript.require(block["input"].is_object(), Rule::EntryShape, no_object);
            }
        }
    }
}

fn read_content(role: &str, content: &Value) -> Result<Vec<Item>, WireError> {
    blocks(content).iter().filter_map(|block| read_block(role, block).transpose()).collect()
}

fn read_block(role: &str, block: &Value) -> Result<Option<Item>, WireError> {
    if let Some(text) = block.as_str() {
        return Ok(Item::said(role, text.into()));
    }
    Ok(match string(block, "type")?.as_str() {
        "text" => Item::said(role, string(block, "text")?),
        "tool_use" => Some(Item::Call {
            id: string(block, "id")?,
            name: string(block, "name")?,
            arguments: block["input"].clone(),
        }),
        "tool_result" => Some(Item::Result {
            id: string(block, "tool_use_id")?,
            text: text(&block["content"]),
            is_error: block["is_error"] == true,
        }),
        _ => None,
    })
}

fn block_events(index: usize, part: &Part, reply: &Reply) -> impl Iterator<Item = Value> {
    let (empty, deltas) = match part {
        Part::Text(text) => {
            (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": text})])
        }
        Part::Call { id, name, arguments } => {
            let delta = |piece| json!({"type": "input_json_delta", "partial_json": piece});
            let deltas = reply.pieces_of(arguments).into_iter().map(delta).collect();
            (json!({"type": "tool_use", "id": id, "name": name, "input": {}}), deltas)
        }
        Part::Reasoning { text: Some(text), seal } => {
            let lines = text.split_inclusive('\n');
            let lines = lines.map(|line| json!({"type": "thinking_delta", "thinking": line}));
            let deltas = lines.chain([json!({"type": "signature_delta", "signature": seal})]);
            (json!({"type": "thinking", "thinking": "", "signature": ""}), deltas.collect())
        }
        Part::Reasoning { text: None, seal } => {
            (json!({"type": "redacted_thinking", "data": seal}), Vec::new())
        }
    };
    let event = move |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    [json!({"type": "content_block_start", "index": index, "content_block": empty})]
        .into_iter()
        .chain(deltas.into_iter().map(event))
        .chain([json!({"type": "content_block_stop", "index": index})])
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
        Finish::Complete | Finish::Failed => "end_turn",
        Finish::TokenLimit => "max_tokens",
        Finish::Filtered => "refusal",
    }
}
