//! Google's Gemini API.

mod open_calls;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::conversation::replies;
use super::json::{array, elements, string, text};
use super::{
    Conversation, Dialect, INPUT_TOKENS, Item, LISTED_MODEL, OUTPUT_TOKENS, Reply, WireError, sse,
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
            return Some(json!({"totalTokens": INPUT_TOKENS}));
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
        response(conversation, part(reply), true)
    }

    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String> {
        let events = [
            response(conversation, part(reply), false),
            response(conversation, json!({"text": ""}), true),
        ];
        events.map(sse::data).into()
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

    fn read_plain(&self, body: &Value) -> Result<Vec<Reply>, WireError> {
        self.read_stream(std::slice::from_ref(body))
    }

    fn read_stream(&self, events: &[Value]) -> Result<Vec<Reply>, WireError> {
        let candidates = events.iter().map(|event| &event["candidates"][0]);
        if !candidates.clone().any(|candidate| candidate["finishReason"].is_string()) {
            return Err(WireError::Incomplete);
        }
        let mut history = History::default();
        history.read(
            "model",
            candidates.flat_map(|candidate| elements(&candidate["content"]["parts"])),
        )?;
        let mut replies = replies(history.items);
        replies.dedup_by(|next, kept| match (next, kept) {
            (Reply::Text(next), Reply::Text(kept)) => {
                kept.push_str(next);
                true
            }
            _ => false,
        });
        Ok(replies)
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

fn part(reply: &Reply) -> Value {
    match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call { id, name, arguments } => json!({
            "functionCall": {"id": id, "name": name, "args": arguments},
            "thoughtSignature": BASE64_STANDARD.encode(format!("{SIGNATURE_PREFIX}{id}")),
        }),
    }
}

fn response(conversation: &Conversation, part: Value, is_last: bool) -> Value {
    let mut candidate = json!({"index": 0, "content": {"role": "model", "parts": [part]}});
    if is_last {
        candidate["finishReason"] = "STOP".into();
    }
    json!({
        "candidates": [candidate], "modelVersion": conversation.model,
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    })
}
