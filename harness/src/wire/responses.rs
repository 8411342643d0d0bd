//! OpenAI's Responses API.

mod store;

use std::collections::HashSet;

use serde_json::{Value, json};

use super::chat_completions::{ChatCompletions, check_id, read_choice};
use super::json::{self, array, elements, string, text};
use super::transcript::Transcript;
use super::{
    Conversation, Dialect, Finish, Item, Offer, Part, Reasoning, Reply, Rule, Tool, Usage,
    WireError, fresh_id, sse,
};
pub use store::Store;

/// The settings of a request that its response repeats.
const ECHOED: [&str; 5] =
    ["tools", "tool_choice", "parallel_tool_calls", "previous_response_id", "store"];

pub struct Responses;

impl Dialect for Responses {
    fn is_turn(&self, path: &str) -> bool {
        path.ends_with("/responses")
    }

    fn token_count(&self, path: &str) -> Option<Value> {
        path.ends_with("/responses/input_tokens").then(
            || json!({"object": "response.input_tokens", "input_tokens": Usage::default().input}),
        )
    }

    fn model(&self, id: &str) -> Value {
        ChatCompletions.model(id)
    }

    fn model_list(&self) -> Value {
        ChatCompletions.model_list()
    }

    fn conversation(
        &self,
        _: &str,
        body: &Value,
        store: &Store,
    ) -> Result<Conversation, WireError> {
        if !body["conversation"].is_null() {
            return Err(WireError::Unsupported("a `conversation` of the Conversations API".into()));
        }
        let previous = body["previous_response_id"].as_str();
        let entries = match &body["input"] {
            Value::String(prompt) => {
                store.history(previous, &[json!({"role": "user", "content": prompt})])?
            }
            Value::Null if previous.is_some() => store.history(previous, &[])?,
            _ => store.history(previous, array(body, "input")?)?,
        };
        let history = || entries.iter().map(|entry| &**entry);
        // It has no turns: a result may come anywhere after its call.
        let mut transcript = Transcript::default();
        transcript.add(Item::said("system", text(&body["instructions"])));
        transcript.add(read_items(history()).map_err(WireError::in_history)?);
        check_ids(&mut transcript, history());
        let format = &body["text"]["format"];
        // Tools can also be added along the way.
        let tools = [body].into_iter().chain(history()).flat_map(|owner| elements(&owner["tools"]));
        let offer = Offer {
            tools: tools.flat_map(read_tools).collect(),
            format: json::format(format, &format["schema"]),
            ..read_choice(&body["tool_choice"])
        };
        let mut conversation = json::conversation(body, offer, transcript)?;
        // The API is not known to refuse a second result.
        conversation.flaws.retain(|flaw| flaw.rule != Rule::OneResult);
        let given = ECHOED.into_iter().filter(|setting| !body[setting].is_null());
        conversation.echoed =
            given.map(|setting| (setting.into(), body[setting].clone())).collect();
        conversation.reasoning = Reasoning::of_responses(body, history());
        conversation.to_store = (body["store"] != false).then_some(entries);
        Ok(conversation)
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let cut_short = match reply.finish {
            Finish::Complete | Finish::Failed => None,
            Finish::TokenLimit => Some("max_output_tokens"),
            Finish::Filtered => Some("content_filter"),
        };
        let mut output =
            Vec::from_iter(reply.parts.iter().map(|part| write_item(part, &conversation.offer)));
        if let (Some(_), Some(last)) = (cut_short, output.last_mut()) {
            last["status"] = "incomplete".into();
        }
        let response = json!({
            "id": fresh_id("resp_"), "object": "response", "created_at": 1, "status": "completed",
            "model": conversation.model, "output": output, "error": null, "incomplete_details": null,
            "tools": [], "tool_choice": "auto", "parallel_tool_calls": true,
            "usage": {
                "input_tokens": reply.usage.input, "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": reply.usage.output, "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": reply.usage.total(),
            },
        });
        let response = with(&response, conversation.echoed.clone().into());
        match cut_short {
            Some(reason) => with(
                &response,
                json!({"status": "incomplete", "incomplete_details": {"reason": reason}}),
            ),
            None if reply.finish == Finish::Failed => {
                let code = reply.code.as_deref().unwrap_or("server_error");
                let error = json!({"code": code, "message": reply.message});
                with(&response, json!({"status": "failed", "error": error, "usage": null}))
            }
            None => response,
        }
    }

    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String> {
        let response = self.plain(conversation, reply);
        let begun = with(
            &response,
            json!({"status": "in_progress", "output": [], "usage": null, "incomplete_details": null, "error": null}),
        );
        let mut events = vec![json!({"type": "response.created", "response": begun})];
        for (index, (part, item)) in
            reply.parts.iter().zip(elements(&response["output"])).enumerate()
        {
            events.extend(item_events(index, part, item, reply));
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
            Part::Text(_) | Part::Reasoning { text: Some(_), .. } => 3,
            Part::Reasoning { text: None, .. } => 1,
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

/// One tool, or those of a namespace.
fn read_tools(tool: &Value) -> Vec<Tool> {
    if tool["type"] != "namespace" {
        return Vec::from_iter(json::tool(tool, "parameters"));
    }
    let inner = elements(&tool["tools"]).iter().filter_map(|inner| json::tool(inner, "parameters"));
    inner.map(|inner| Tool { namespace: string(tool, "name").ok(), ..inner }).collect()
}

fn check_ids<'a>(transcript: &mut Transcript, entries: impl Iterator<Item = &'a Value>) {
    let mut ids = HashSet::new();
    for entry in entries {
        if let Some(id) = entry["id"].as_str().filter(|id| !id.is_empty()) {
            transcript.require(ids.insert(id), Rule::UniqueId, || format!("two items as {id}"));
        }
        check_id(transcript, entry["call_id"].as_str().unwrap_or_default());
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
            // The API takes an output that names no call, as a notice.
            "function_call_output" if entry["call_id"].is_null() => {
                items.extend(Item::said("user", text(&entry["output"])));
            }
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

fn write_item(part: &Part, offer: &Offer) -> Value {
    match part {
        Part::Text(text) => json!({
            "type": "message", "id": fresh_id("msg_"), "status": "completed", "role": "assistant",
            "content": [text_part(text)],
        }),
        Part::Reasoning { text, seal } => json!({
            "type": "reasoning", "id": fresh_id("rs_"), "encrypted_content": seal,
            "summary": Vec::from_iter(text.as_deref().map(summary_part)),
        }),
        Part::Call { id, name, arguments } => {
            let (kind, prefix, field) = match offer.has_custom(name) {
                true => ("custom_tool_call", "ctc_", "input"),
                false => ("function_call", "fc_", "arguments"),
            };
            let mut call = json!({
                "type": kind, "id": fresh_id(prefix), "status": "completed",
                "call_id": id, "name": name, field: arguments,
            });
            // Of several tools with one name, that outside any namespace is meant.
            let namesakes = offer.tools.iter().filter(|tool| tool.name == *name);
            if let Some(Some(namespace)) = namesakes.map(|tool| tool.namespace.as_deref()).min() {
                call["namespace"] = namespace.into();
            }
            call
        }
    }
}

/// The events that add `item` empty, fill it with `part` and end it.
fn item_events(index: usize, part: &Part, item: &Value, reply: &Reply) -> Vec<Value> {
    let (emptied, filling) = match part {
        Part::Text(text) => (
            json!({"status": "in_progress", "content": []}),
            vec![
                json!({"type": "response.content_part.added", "content_index": 0, "part": text_part("")}),
                json!({"type": "response.output_text.delta", "content_index": 0, "delta": text, "logprobs": []}),
                json!({"type": "response.output_text.done", "content_index": 0, "text": text, "logprobs": []}),
                json!({"type": "response.content_part.done", "content_index": 0, "part": text_part(text)}),
            ],
        ),
        Part::Reasoning { text, .. } => (
            json!({"summary": []}),
            Vec::from_iter(text.iter().flat_map(|text| [
                json!({"type": "response.reasoning_summary_part.added", "summary_index": 0, "part": summary_part("")}),
                json!({"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": text}),
                json!({"type": "response.reasoning_summary_text.done", "summary_index": 0, "text": text}),
                json!({"type": "response.reasoning_summary_part.done", "summary_index": 0, "part": summary_part(text)}),
            ])),
        ),
        Part::Call { name, arguments, .. } => {
            let (kind, field) = match item["type"] == "custom_tool_call" {
                true => ("response.custom_tool_call_input", "input"),
                false => ("response.function_call_arguments", "arguments"),
            };
            let delta = |piece| json!({"type": format!("{kind}.delta"), "delta": piece});
            let done = json!({"type": format!("{kind}.done"), "name": name, field: arguments});
            let events = reply.pieces_of(arguments).into_iter().map(delta).chain([done]);
            (json!({"status": "in_progress", field: ""}), events.collect())
        }
    };
    let placed = |event| with(event, json!({"item_id": item["id"], "output_index": index}));
    let mut events = vec![
        json!({"type": "response.output_item.added", "output_index": index, "item": with(item, emptied)}),
    ];
    events.extend(filling.iter().map(placed));
    events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    events
}

fn summary_part(text: &str) -> Value {
    json!({"type": "summary_text", "text": text})
}

fn text_part(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": []})
}

/// A copy of `object` with the fields of `changes` set.
fn with(object: &Value, changes: Value) -> Value {
    let fields = [object, &changes].into_iter().filter_map(Value::as_object).flatten();
    Value::Object(fields.map(|(name, value)| (name.clone(), value.clone())).collect())
}
