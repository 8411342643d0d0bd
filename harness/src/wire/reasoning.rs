//! The model's signed reasoning: what a request brings back of it, and for which calls its API insists.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::{self, elements, text};
use super::{Api, gemini};

/// Gemini takes these for a call that has no signature.
const STAND_INS: [&str; 2] =
    ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    /// Whether the real API could reply to this request with any.
    pub is_asked_for: bool,
    pub thoughts: Vec<Thought>,
    /// The arguments of each call that the API refuses without the reasoning that came with it.
    pub demanded_for: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thought {
    /// Only where the seal covers it.
    pub text: Option<String>,
    /// The signature, or the encrypted content.
    pub seal: String,
    /// The arguments of the call that it leads to.
    pub call: Option<Value>,
}

impl Api {
    /// A seal for reasoning that leads to the call with this id.
    pub fn seal(self, call: &str) -> String {
        match self {
            Self::Gemini => gemini::signature(call),
            _ => BASE64_STANDARD.encode(rand::random::<[u8; 200]>()),
        }
    }
}

impl Reasoning {
    fn think(&mut self, text: Option<String>, seal: &Value) {
        self.thoughts.push(Thought { text, seal: json::text(seal), call: None });
    }

    /// The thoughts from `first` on that lead to no call yet lead to this one.
    fn lead_to(&mut self, first: usize, call: &Value) {
        for thought in &mut self.thoughts[first..] {
            thought.call.get_or_insert_with(|| call.clone());
        }
    }

    /// OpenAI's own API has none here. Gateways pass that of other makers in `reasoning_details`.
    pub(super) fn of_chat(messages: &[Value]) -> Self {
        let mut found = Self { is_asked_for: true, ..Self::default() };
        for message in messages {
            let first = found.thoughts.len();
            for detail in elements(&message["reasoning_details"]) {
                found.think(None, &detail["data"]);
            }
            if let Some(call) = elements(&message["tool_calls"]).first() {
                found.lead_to(first, &json::arguments(&text(&call["function"]["arguments"])));
            }
        }
        found
    }

    /// Earlier turns may go without, but not the one whose results are being sent.
    pub(super) fn of_messages(body: &Value, messages: &[Value]) -> Self {
        let is_asked_for = body["thinking"]["type"].as_str().is_some_and(|kind| kind != "disabled");
        let mut found = Self { is_asked_for, ..Self::default() };
        let turns = messages.chunk_by(|one, next| one["role"] == next["role"]);
        for turn in turns.filter(|turn| turn[0]["role"] == "assistant") {
            let first = found.thoughts.len();
            found.demanded_for.clear();
            for block in turn.iter().flat_map(|message| elements(&message["content"])) {
                match block["type"].as_str() {
                    Some("thinking") => {
                        found.think(Some(text(&block["thinking"])), &block["signature"]);
                    }
                    Some("redacted_thinking") => found.think(None, &block["data"]),
                    Some("tool_use") => {
                        found.lead_to(first, &block["input"]);
                        found.demanded_for.extend(is_asked_for.then(|| block["input"].clone()));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// A call that goes back without its item's id is not tied to its reasoning.
    pub(super) fn of_responses<'a>(body: &Value, entries: impl Iterator<Item = &'a Value>) -> Self {
        let is_sealed = elements(&body["include"]).contains(&"reasoning.encrypted_content".into());
        let (mut found, mut first) = (Self { is_asked_for: is_sealed, ..Self::default() }, 0);
        for entry in entries {
            match entry["type"].as_str() {
                // One that the API has stored needs only its id.
                Some("reasoning")
                    if entry["encrypted_content"].is_null() && body["store"] != false =>
                {
                    return Self::default();
                }
                Some("reasoning") => found.think(None, &entry["encrypted_content"]),
                Some("function_call") => {
                    let arguments = json::arguments(&text(&entry["arguments"]));
                    found.lead_to(first, &arguments);
                    found.demanded_for.extend(entry["id"].is_string().then_some(arguments));
                }
                _ if entry["role"] == "assistant" => {}
                _ => first = found.thoughts.len(),
            }
        }
        found
    }

    /// The signature is a part of the call. From Gemini 3 on, each call since the user's latest text needs it.
    pub(super) fn of_gemini(model: &str, contents: &[Value]) -> Self {
        let insists = !["gemini-1", "gemini-2"].iter().any(|older| model.starts_with(older));
        let mut found = Self { is_asked_for: true, ..Self::default() };
        for content in contents {
            let parts = gemini::repeated(&content["parts"]);
            let has = |kind| parts.iter().any(|part| !gemini::field(part, kind).is_null());
            if content["role"] != "model" && has("text") && !has("functionResponse") {
                found.demanded_for.clear();
            }
            for part in parts.iter().filter(|part| gemini::field(part, "functionCall").is_object())
            {
                let (call, seal) = (
                    &gemini::field(part, "functionCall")["args"],
                    gemini::field(part, "thoughtSignature"),
                );
                let is_stand_in =
                    |word: &&str| *seal == *word || *seal == BASE64_STANDARD.encode(word);
                if STAND_INS.iter().any(is_stand_in) {
                    continue;
                }
                if seal.is_string() {
                    found.thoughts.push(Thought {
                        text: None,
                        seal: text(seal),
                        call: Some(call.clone()),
                    });
                }
                found.demanded_for.extend(insists.then(|| call.clone()));
            }
        }
        found
    }
}
