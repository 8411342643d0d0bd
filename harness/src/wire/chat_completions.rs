//! OpenAI's Chat Completions API.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::json::{self, array, elements, string, text};
use super::transcript::{Side, Transcript};
use super::{
    Api, Conversation, Dialect, Finish, Item, LISTED_MODEL, Offer, Part, Reasoning, Reply, Rule,
    Store, Tool, Usage, WireError, fault, fresh_id, sse,
};

const LONGEST_ID: usize = 64;

pub struct ChatCompletions;

impl Dialect for ChatCompletions {
    fn is_turn(&self, path: &str) -> bool {
        path.ends_with("/chat/completions")
    }

    fn model(&self, id: &str) -> Value {
        json!({"id": id, "object": "model", "created": 1, "owned_by": "runcert"})
    }

    fn model_list(&self) -> Value {
        json!({"object": "list", "data": [self.model(LISTED_MODEL)]})
    }

    fn conversation(&self, _: &str, body: &Value, _: &Store) -> Result<Conversation, WireError> {
        let (messages, mut transcript) = (array(body, "messages")?, Transcript::default());
        transcript.require(!messages.is_empty(), Rule::NotEmpty, || "no message at all".into());
        for (place, message) in messages.iter().enumerate() {
            match message["role"].as_str() {
                Some("tool") => transcript.turn_to(Side::Results),
                Some("assistant") => transcript.begin_turn(Side::Model),
                _ => transcript.begin_turn(Side::User),
            }
            transcript.add(read_message(message).map_err(WireError::in_history)?);
            check_message(&mut transcript, place, message);
        }
        let format = &body["response_format"];
        let tool = |tool: &Value| {
            let is_custom = tool["type"] == "custom";
            Some(Tool { is_custom, ..json::tool(described(tool), "parameters")? })
        };
        let offer = Offer {
            tools: elements(&body["tools"]).iter().filter_map(tool).collect(),
            format: json::format(format, &format["json_schema"]["schema"]),
            ..read_choice(&body["tool_choice"])
        };
        let reasoning = Reasoning::of_chat(messages);
        Ok(Conversation { reasoning, ..json::conversation(body, offer, transcript)? })
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let (mut message, finish) =
            (write_content(&reply.parts, 0, &conversation.offer), finish_reason(reply));
        message["role"] = "assistant".into();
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
            let offer = &conversation.offer;
            let mut delta = write_content(std::slice::from_ref(part), calls, offer);
            let mut further = Vec::new();
            if let Part::Call { name, arguments, .. } = part
                && !offer.has_custom(name)
            {
                further = reply.pieces_of(arguments);
                delta["tool_calls"][0]["function"]["arguments"] = further.remove(0).into();
            }
            let more =
                |piece| json!({"tool_calls": [{"index": calls, "function": {"arguments": piece}}]});
            let deltas = [delta].into_iter().chain(further.into_iter().map(more));
            events.extend(deltas.map(|delta| chunk(delta, None)));
            calls += usize::from(matches!(part, Part::Call { .. }));
        }
        events.push(match reply.finish {
            Finish::Failed => sse::data(fault::body(Api::ChatCompletions, reply)),
            _ => chunk(json!({}), Some(finish_reason(reply))) + sse::DONE,
        });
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

/// The part of a tool, a call or a choice that holds its name. Responses has no such part.
fn described(tool: &Value) -> &Value {
    [&tool["function"], &tool["custom"]].into_iter().find(|part| part.is_object()).unwrap_or(tool)
}

/// What `tool_choice` says, here and in Responses.
pub(super) fn read_choice(choice: &Value) -> Offer {
    let names = |tools: &[Value]| {
        tools.iter().filter_map(|tool| string(described(tool), "name").ok()).collect()
    };
    let (only, must_call) = match (choice.as_str(), choice["type"].as_str()) {
        (Some("none"), _) | (_, Some("none")) => (Some(Vec::new()), false),
        (Some("required"), _) => (None, true),
        (_, None | Some("auto")) => (None, false),
        (_, Some("allowed_tools")) => {
            let allowed = choice.get("allowed_tools").unwrap_or(choice);
            (Some(names(elements(&allowed["tools"]))), allowed["mode"] == "required")
        }
        _ => (Some(names(std::slice::from_ref(choice))), true),
    };
    Offer { only, must_call, ..Offer::default() }
}

pub(super) fn check_id(transcript: &mut Transcript, id: &str) {
    let length = id.chars().count();
    let found = || format!("one of {length} characters, where {LONGEST_ID} is the most");
    transcript.require(length <= LONGEST_ID, Rule::LawfulId, found);
}

fn check_message(transcript: &mut Transcript, place: usize, message: &Value) {
    let calls = &message["tool_calls"];
    let found = || format!("an empty `tool_calls` in message {place}");
    transcript.require(*calls != json!([]), Rule::NotEmpty, found);
    let substance = ["content", "tool_calls", "function_call", "refusal", "audio"];
    let says_something =
        message["role"] == "function" || substance.iter().any(|field| !message[field].is_null());
    transcript
        .require(says_something, Rule::NotEmpty, || format!("no `content` in message {place}"));
    // An id may come again in a later message.
    let mut ids = HashSet::new();
    for id in elements(calls).iter().filter_map(|call| call["id"].as_str()) {
        check_id(transcript, id);
        transcript.require(ids.insert(id), Rule::UniqueId, || format!("two calls as {id}"));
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
        let arguments = match call.get("custom").filter(|custom| custom.is_object()) {
            Some(custom) => custom["input"].clone(),
            None => json::arguments(&string(&call["function"], "arguments")?),
        };
        Ok(Item::Call {
            id: string(call, "id")?,
            name: string(described(call), "name")?,
            arguments,
        })
    });
    Item::said(&role, content).map(Ok).into_iter().chain(calls).collect()
}

/// One text for all of `parts`, and their calls. It has no role: clients join the fields of a stream's pieces.
fn write_content(parts: &[Part], earlier_calls: usize, offer: &Offer) -> Value {
    let (mut said, mut calls, mut details) = (String::new(), Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text(text) => said.push_str(text),
            Part::Reasoning { seal, .. } => {
                details.push(json!({"type": "reasoning.encrypted", "data": seal}));
            }
            Part::Call { id, name, arguments } if offer.has_custom(name) => calls.push(json!({
                "index": earlier_calls + calls.len(), "id": id, "type": "custom",
                "custom": {"name": name, "input": arguments},
            })),
            Part::Call { id, name, arguments } => calls.push(json!({
                "index": earlier_calls + calls.len(), "id": id, "type": "function",
                "function": {"name": name, "arguments": arguments},
            })),
        }
    }
    let mut content = match calls.is_empty() {
        true => json!({"content": said}),
        false => json!({"content": (!said.is_empty()).then_some(said), "tool_calls": calls}),
    };
    if !details.is_empty() {
        content["reasoning_details"] = details.into();
    }
    content
}

fn finish_reason(reply: &Reply) -> &'static str {
    match reply.finish {
        Finish::Complete if reply.has_calls() => "tool_calls",
        Finish::Complete | Finish::Failed => "stop",
        Finish::TokenLimit => "length",
        Finish::Filtered => "content_filter",
    }
}

fn usage(usage: Usage) -> Value {
    json!({"prompt_tokens": usage.input, "completion_tokens": usage.output, "total_tokens": usage.total()})
}
