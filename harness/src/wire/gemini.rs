//! Google's Gemini API.

mod open_calls;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::json::{self, elements, string, text};
use super::transcript::{Side, Transcript};
use super::{
    Api, Conversation, Dialect, Finish, Item, LISTED_MODEL, Offer, Part, Reasoning, Reply, Rule,
    Store, Tool, Usage, WireError, body, fault, fresh_id, sse,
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

    fn token_count(&self, path: &str) -> Option<Value> {
        path.ends_with(":countTokens").then(|| json!({"totalTokens": Usage::default().input}))
    }

    fn model(&self, id: &str) -> Value {
        json!({
            "name": format!("models/{id}"), "displayName": id,
            "supportedGenerationMethods": ["generateContent", "countTokens"],
        })
    }

    fn model_list(&self) -> Value {
        json!({"models": [self.model(LISTED_MODEL)]})
    }

    /// The API takes text that is not valid Unicode.
    fn parse(&self, bytes: &[u8]) -> Result<Value, WireError> {
        body::lenient(bytes)
    }

    fn conversation(&self, path: &str, body: &Value, _: &Store) -> Result<Conversation, WireError> {
        if body["contents"].is_null() {
            return Err(WireError::Field { field: "contents", expected: "an array" });
        }
        let (contents, mut history) = (repeated(&body["contents"]), History::default());
        let rules = repeated(&field(body, "systemInstruction")["parts"]);
        history.transcript.add(Item::said("system", text(&rules.into())));
        history.transcript.require(!contents.is_empty(), Rule::NotEmpty, || "no content".into());
        for (place, content) in contents.iter().enumerate() {
            history.read_content(place, content).map_err(WireError::in_history)?;
        }
        let (items, flaws) = history.transcript.finish();
        let model = path.rsplit([':', '/']).nth(1).unwrap_or_default();
        Ok(Conversation {
            model: model.into(),
            reasoning: Reasoning::of_gemini(model, contents),
            streaming: path.ends_with(STREAMED),
            offer: read_offer(body),
            items,
            flaws,
            ..Conversation::default()
        })
    }

    fn plain(&self, conversation: &Conversation, reply: &Reply) -> Value {
        let parts = reply.parts.iter().filter_map(write_part).collect();
        response(conversation, parts, Some(finish_reason(reply)), reply.usage)
    }

    fn stream(&self, conversation: &Conversation, reply: &Reply) -> Vec<String> {
        let event = |part, finish| {
            escaped(&sse::data(response(conversation, vec![part], finish, reply.usage)))
        };
        let events = reply.parts.iter().filter_map(write_part).map(|part| event(part, None));
        let closing = match reply.finish {
            // The error is no event: it follows the last one as a plain body.
            Finish::Failed => fault::body(Api::Gemini, reply).to_string(),
            _ => event(json!({"text": ""}), Some(finish_reason(reply))),
        };
        events.chain([closing]).collect()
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
        let mut history = History { unnamed: fresh_id("call_"), ..History::default() };
        history.read(
            "model",
            candidates.flat_map(|candidate| elements(&candidate["content"]["parts"])),
        )?;
        let mut items = history.transcript.items;
        items.dedup_by(|next, kept| match (next, kept) {
            (Item::Assistant { text: next }, Item::Assistant { text: kept }) => {
                kept.push_str(next);
                true
            }
            _ => false,
        });
        Ok(items)
    }
}

/// Google's writer of JSON escapes these too, and its JavaScript SDK counts on that: it finds no event in a line
/// that holds a bare U+2028.
fn escaped(json: &str) -> String {
    let written = |c| match c {
        '<'
        | '>'
        | '\u{7f}'..='\u{9f}'
        | '\u{200b}'..='\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{feff}' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    json.chars().map(written).collect()
}

/// The API is made of protocol buffers, whose JSON may spell a field in either case.
pub(super) fn field<'a>(value: &'a Value, camel_case: &str) -> &'a Value {
    let words = camel_case.chars().flat_map(|c| {
        c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()])
    });
    value.get(camel_case).unwrap_or_else(|| &value[String::from_iter(words)])
}

/// One object may stand for a list of it.
pub(super) fn repeated(value: &Value) -> &[Value] {
    if value.is_object() { std::slice::from_ref(value) } else { elements(value) }
}

fn read_offer(body: &Value) -> Offer {
    let schema = |owner, keys: [&str; 2]| {
        let mut given = keys.into_iter().map(|key| field(owner, key));
        given.find(|schema| !schema.is_null()).cloned().unwrap_or_default()
    };
    let tools = repeated(&body["tools"]).iter();
    let tools = tools.flat_map(|tool| repeated(field(tool, "functionDeclarations")));
    let tools = tools.filter_map(|tool| {
        let parameters = schema(tool, ["parameters", "parametersJsonSchema"]);
        Some(Tool { name: string(tool, "name").ok()?, parameters, ..Tool::default() })
    });
    let choice = field(field(body, "toolConfig"), "functionCallingConfig");
    let mode = text(&choice["mode"]).to_ascii_uppercase();
    let allowed = Vec::from_iter(elements(field(choice, "allowedFunctionNames")).iter().map(text));
    let generation = field(body, "generationConfig");
    Offer {
        tools: tools.collect(),
        only: if mode == "NONE" {
            Some(Vec::new())
        } else {
            (!allowed.is_empty()).then_some(allowed)
        },
        must_call: mode == "ANY",
        format: (field(generation, "responseMimeType") == "application/json")
            .then(|| schema(generation, ["responseSchema", "responseJsonSchema"])),
    }
}

#[derive(Default)]
struct History {
    transcript: Transcript,
    open: OpenCalls,
    /// How the id begins that a call without one is given.
    unnamed: String,
}

impl History {
    /// Contents of one kind that follow each other count as one turn, and a text may stand anywhere
    /// among results: the API is not known always to refuse either.
    fn read_content(&mut self, place: usize, content: &Value) -> Result<(), WireError> {
        let (role, parts) =
            (content["role"].as_str().unwrap_or("user"), repeated(&content["parts"]));
        let has = |kind| parts.iter().any(|part| field(part, kind).is_object());
        let transcript = &mut self.transcript;
        transcript.turn_to(match role {
            _ if has("functionResponse") => Side::Results,
            "model" => Side::Model,
            _ => Side::User,
        });
        transcript
            .require(!parts.is_empty(), Rule::NotEmpty, || format!("no part in content {place}"));
        let is_unprompted = transcript.is_in_first_turn() && has("functionCall");
        transcript.require(!is_unprompted, Rule::CallIsPrompted, || "a call at the start".into());
        self.read(role, parts)
    }

    fn read<'a>(
        &mut self,
        role: &str,
        parts: impl IntoIterator<Item = &'a Value>,
    ) -> Result<(), WireError> {
        for part in parts {
            let (call, result) = (field(part, "functionCall"), field(part, "functionResponse"));
            if call.is_object() {
                self.call(call, field(part, "thoughtSignature"))?;
            } else if result.is_object() {
                self.result(result)?;
            } else if part["thought"] != true {
                self.transcript.add(Item::said(role, text(&part["text"])));
            }
        }
        Ok(())
    }

    fn call(&mut self, call: &Value, signature: &Value) -> Result<(), WireError> {
        let (name, id_on_wire) = (string(call, "name")?, string(call, "id").ok());
        let id = signed_id(signature)
            .or(id_on_wire.clone())
            .unwrap_or_else(|| format!("{}{name}-{}", self.unnamed, self.transcript.items.len()));
        let arguments = call.get("args").cloned().unwrap_or_else(|| json!({}));
        self.open.add(id.clone(), &name, id_on_wire);
        self.transcript.add([Item::Call { id, name, arguments }]);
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
        self.transcript.add([Item::Result { id, text, is_error: !response["error"].is_null() }]);
        Ok(())
    }
}

pub(super) fn signature(id: &str) -> String {
    BASE64_STANDARD.encode(format!("{SIGNATURE_PREFIX}{id}"))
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
            "thoughtSignature": signature(id),
        }),
        // Its seal is the signature of the call that follows.
        Part::Reasoning { text, .. } => json!({"text": text.as_ref()?, "thought": true}),
    })
}

fn finish_reason(reply: &Reply) -> &'static str {
    let is_malformed = |part| matches!(part, &Part::Call { .. }) && write_part(part).is_none();
    match reply.finish {
        Finish::Complete if reply.parts.iter().any(is_malformed) => "MALFORMED_FUNCTION_CALL",
        Finish::Complete | Finish::Failed => "STOP",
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
