//! OpenAI's Responses API, used without stored state: each request carries the whole history.

use serde_json::{Value, json};

use super::chat_completions::ChatCompletions;
use super::json::{self, array, elements, string, text};
use super::{Conversation, Dialect, Finish, Item, Part, Reply, Usage, WireError, fresh_id, sse};

pub struct Responses;

impl Dialect for Responses {
    fn is_turn(&self, path: &str) -> bool {
        path.ends_with("/responses")
    }

    fn auxiliary(&self, path: &str) -> Option<Value> {
        if path.ends_with("/responses/input_tokens") {
            return Some(
                json!({"object": "response.input_tokens", "input_tokens": Usage::default().input}),
            );
        }
        ChatCompletions.auxiliary(path)
    }

    fn conversation(&self, _: &str, body: &Value) -> Result<Conversation, WireError> {
        if body["previous_response_id"].is_string() {
            return Err(WireError::Unsupported(
                "a history kept by the server (`previous_response_id`)".into(),
            ));
        }
        let mut items = Vec::from_iter(Item::said("system", text(&body["instructions"])));
        match body["input"].as_str() {
            Some(prompt) => items.extend(Item::said("user", prompt.into())),
            None => items.extend(read_items(array(body, "input")?)?),
        }
        json::conversation(body, "/name", items)
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let cut_short = match reply.finish {
            Finish::Complete => None,
            Finish::TokenLimit => Some("max_output_tokens"),
            Finish::Filtered => Some("content_filter"),
        };
        let mut output = Vec::from_iter(reply.parts.iter().map(write_item));
        if let (Some(_), Some(last)) = (cut_short, output.last_mut()) {
            last["status"] = "incomplete".into();
        }
        let response = json!({
            "id": fresh_id("resp_"), "object": "response", "created_at": 1, "status": "completed",
            "model": conversation.model, "output": output,
            "usage": {
                "input_tokens": reply.usage.input, "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": reply.usage.output, "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": reply.usage.total(),
            },
        });
        match cut_short {
            Some(reason) => with(
                &response,
                json!({"status": "incomplete", "incomplete_details": {"reason": reason}}),
            ),
            None => response,
        }
    }

    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String> {
        let response = self.plain(conversation, reply);
        let mut begun =
            with(&response, json!({"status": "in_progress", "output": [], "usage": null}));
        if let Some(details) = begun.get_mut("incomplete_details") {
            *details = Value::Null;
        }
        let mut events = vec![json!({"type": "response.created", "response": begun})];
        for (index, (part, item)) in
            reply.parts.iter().zip(elements(&response["output"])).enumerate()
        {
            events.extend(item_events(index, part, item));
        }
        let closing = format!("response.{}", text(&response["status"]));
        events.push(json!({"type": closing, "response": response}));
        let events = events.iter().enumerate();
        events
            .map(|(number, event)| sse::named(with(event, json!({"sequence_number": number}))))
            .collect()
    }

    fn events_ending(&self, part: &Part) -> usize {
        match part {
            Part::Text(_) => 3,
            Part::Call { .. } => 2,
        }
    }

    fn error(&self, status: u16, message: &str) -> Value {
        ChatCompletions.error(status, message)
    }

    fn read_plain(&self, body: &Value) -> Result<Vec<Item>, WireError> {
        read_items(array(body, "output")?)
    }

    fn read_stream(&self, events: &[Value]) -> Result<Vec<Item>, WireError> {
        let of_type = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
        let failed = of_type("response.failed").map(|event| &event["response"]["error"]);
        if let Some(error) = failed.chain(of_type("error")).next() {
            return Err(WireError::Model(text(&error["message"])));
        }
        let mut closing = of_type("response.completed").chain(of_type("response.incomplete"));
        closing.next().ok_or(WireError::Incomplete)?;
        read_items(of_type("response.output_item.done").map(|event| &event["item"]))
    }
}

fn read_items<'a>(entries: impl IntoIterator<Item = &'a Value>) -> Result<Vec<Item>, WireError> {
    let mut items = Vec::new();
    for entry in entries {
        let call = |arguments| -> Result<_, WireError> {
            Ok(Item::Call {
                id: string(entry, "call_id")?,
                name: string(entry, "name")?,
                arguments,
            })
        };
        match entry["type"].as_str().unwrap_or("message") {
            "message" => items.extend(Item::said(&string(entry, "role")?, text(&entry["content"]))),
            "function_call" => items.push(call(json::arguments(&string(entry, "arguments")?))?),
            "custom_tool_call" => items.push(call(entry["input"].clone())?),
            "function_call_output" | "custom_tool_call_output" => {
                items.push(Item::Result {
                    id: string(entry, "call_id")?,
                    text: text(&entry["output"]),
                    is_error: false,
                });
            }
            _ => {}
        }
    }
    Ok(items)
}

fn write_item(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({
            "type": "message", "id": fresh_id("msg_"), "status": "completed", "role": "assistant",
            "content": [text_part(text)],
        }),
        Part::Call { id, name, arguments } => json!({
            "type": "function_call", "id": fresh_id("fc_"), "status": "completed",
            "call_id": id, "name": name, "arguments": arguments,
        }),
    }
}

/// The events that add `item` empty, fill it with `part` and end it.
fn item_events(index: usize, part: &Part, item: &Value) -> Vec<Value> {
    let (emptied, filling) = match part {
        Part::Text(text) => (
            json!({"status": "in_progress", "content": []}),
            vec![
                json!({"type": "response.content_part.added", "content_index": 0, "part": text_part("")}),
                json!({"type": "response.output_text.delta", "content_index": 0, "delta": text}),
                json!({"type": "response.output_text.done", "content_index": 0, "text": text}),
                json!({"type": "response.content_part.done", "content_index": 0, "part": text_part(text)}),
            ],
        ),
        Part::Call { arguments, .. } => (
            json!({"status": "in_progress", "arguments": ""}),
            vec![
                json!({"type": "response.function_call_arguments.delta", "delta": arguments}),
                json!({"type": "response.function_call_arguments.done", "arguments": arguments}),
            ],
        ),
    };
    let placed = |event| with(event, json!({"item_id": item["id"], "output_index": index}));
    let mut events = vec![
        json!({"type": "response.output_item.added", "output_index": index, "item": with(item, emptied)}),
    ];
    events.extend(filling.iter().map(placed));
    events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    events
}

fn text_part(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": []})
}

/// A copy of `object` with the fields of `changes` set.
fn with(object: &Value, changes: Value) -> Value {
    let fields = [object, &changes].into_iter().filter_map(Value::as_object).flatten();
    Value::Object(fields.map(|(name, value)| (name.clone(), value.clone())).collect())
}
