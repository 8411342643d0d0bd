//! Google's Gemini API.

mod open_calls;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::json::{self, array, elements, string, text};
use super::{
    Conversation, Dialect, Finish, Item, LISTED_MODEL, Part, Reply, Usage, WireError, sse,
};
use open_calls::OpenCalls;

const STREAMED: &str = ":streamGenerateContent";

/// Call ids are optional in this API, and clients drop or rewrite them. They must return a call's thought signature
/// untouched, so the id also travels there, after this prefix.
const SIGNATURE_PREFIX: &str = "runcert:";

pub struct Gemini;

impl Dialect for Gemini {
    fn is_turn(&self, path: &str) -> bool {
        path.ends_with(STREAMED) || path.ends_with(":generateContent")
    }

    fn auxiliary(&self, path: &str) -> Option<Value> {
        if path.ends_with(":countTokens") {
            return Some(json!({"totalTokens": Usage::default().input}));
        }
        path.ends_with("/models")
            .then(|| json!({"models": [{"name": format!("models/{LISTED_MODEL}")}]}))
    }

    fn conversation(&self, path: &str, body: &Value) -> Result<Conversation, WireError> {
        let mut history = History::default();
        history.items.extend(Item::said("system", text(&body["systemInstruction"]["parts"])));
        for content in array(body, "contents")? {
            history
                .read(content["role"].as_str().unwrap_or("user"), elements(&content["parts"]))?;
        }
        let tools = elements(&body["tools"])
            .iter()
            .flat_map(|tool| elements(&tool["functionDeclarations"]));
        Ok(Conversation {
            model: path.rsplit([':', '/']).nth(1).unwrap_or_default().into(),
            streaming: path.ends_with(STREAMED),
            wants_json: body["generationConfig"]["responseMimeType"] == "application/json",
            tools: tools.map(|tool| string(tool, "name")).collect::<Result<_, _>>()?,
            items: history.items,
        })
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let parts = reply.parts.iter().filter_map(write_part).collect();
        response(conversation, parts, Some(finish_reason(reply)), reply.usage)
    }

    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String> {
        let event =
            |part, finish| sse::data(response(conversation, vec![part], finish, reply.usage));
        let events = reply.parts.iter().filter_map(write_part).map(|part| event(part, None));
        events.chain([event(json!({"text": ""}), Some(finish_reason(reply)))]).collect()
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let name = match status {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        };
        json!({"error": {"code": status, "message": message, "status": name}})
    }

    fn read_plain(&self, body: &Value) -> Result<Vec<Item>, WireError> {
        self.read_stream(std::slice::from_ref(body))
    }

    fn read_stream(&self, events: &[Value]) -> Result<Vec<Item>, WireError> {
        let candidates = events.iter().map(|event| &event["candidates"][0]);
        if !candidates.clone().any(|candidate| candidate["finishReason"].is_string()) {
            return Err(WireError::Incomplete);
        }
        let mut history = History::default();
        history.read(
            "model",
            candidates.flat_map(|candidate| elements(&candidate["content"]["parts"])),
        )?;
        history.items.dedup_by(|next, kept| match (next, kept) {
            (Item::Assistant { text: next }, Item::Assistant { text: kept }) => {
                kept.push_str(next);
                true
            }
            _ => false,
        });
        Ok(history.items)
    }
}

#[derive(Default)]
struct History {
    items: Vec<Item>,
    open: OpenCalls,
}

impl History {
    fn read<'a>(
        &mut self,
        role: &str,
        parts: impl IntoIterator<Item = &'a Value>,
    ) -> Result<(), WireError> {
        for part in parts {
            if let Some(call) = part.get("functionCall") {
                self.call(call, &part["thoughtSignature"])?;
            } else if let Some(result) = part.get("functionResponse") {
                self.result(result)?;
            } else if part["thought"] != true {
                self.items.extend(Item::said(role, text(&part["text"])));
            }
        }
        Ok(())
    }

    fn call(&mut self, call: &Value, signature: &Value) -> Result<(), WireError> {
        let (name, id_on_wire) = (string(call, "name")?, string(call, "id").ok());
        let id = signed_id(signature)
            .or(id_on_wire.clone())
            .unwrap_or_else(|| format!("{name}-{}", self.items.len()));
        let arguments = call.get("args").cloned().unwrap_or_else(|| json!({}));
        self.open.add(id.clone(), &name, id_on_wire);
        self.items.push(Item::Call { id, name, arguments });
        Ok(())
    }

    fn result(&mut self, result: &Value) -> Result<(), WireError> {
        let (name, id_on_wire) = (string(result, "name")?, string(result, "id").ok());
        let id = self.open.answer(&name, id_on_wire.clone()).or(id_on_wire).unwrap_or(name);
        let response = &result["response"];
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let text = match response.as_object() {
            Some(fields) => fields.values().map(plain).collect::<Vec<_>>().join("\n"),
            None => plain(response),
        };
        self.items.push(Item::Result { id, text, is_error: !response["error"].is_null() });
        Ok(())
    }
}

fn signed_id(signature: &Value) -> Option<String> {
    let signature = String::from_utf8(BASE64_STANDARD.decode(signature.as_str()?).ok()?).ok()?;
    signature.strip_prefix(SIGNATURE_PREFIX).map(String::from)
}

/// Nothing for a call whose arguments are not an object: the API parses them itself, and sends no such call.
fn write_part(part: &Part) -> Option<Value> {
    Some(match part {
        Part::Text(text) => json!({"text": text}),
        Part::Call { id, name, arguments } => json!({
            "functionCall": {"id": id, "name": name, "args": json::object(arguments)?},
            "thoughtSignature": BASE64_STANDARD.encode(format!("{SIGNATURE_PREFIX}{id}")),
        }),
    })
}

fn finish_reason(reply: &Reply) -> &'static str {
    match reply.finish {
        Finish::Complete if reply.parts.iter().any(|part| write_part(part).is_none()) => {
            "MALFORMED_FUNCTION_CALL"
        }
        Finish::Complete => "STOP",
        Finish::TokenLimit => "MAX_TOKENS",
        Finish::Filtered => "SAFETY",
    }
}

fn response(
    conversation: &Conversation,
    parts: Vec<Value>,
    finish: Option<&str>,
    usage: Usage,
) -> Value {
    let mut candidate = json!({"index": 0, "content": {"role": "model"}});
    // The API leaves out an empty list.
    if !parts.is_empty() {
        candidate["content"]["parts"] = parts.into();
    }
    if let Some(finish) = finish {
        candidate["finishReason"] = finish.into();
    }
    json!({
        "candidates": [candidate], "modelVersion": conversation.model,
        "usageMetadata": {
            "promptTokenCount": usage.input, "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.total(),
        },
    })
}
