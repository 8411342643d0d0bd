//! What a request lets the model reply, and the least reply that does for it.

use serde_json::{Map, Value, json};

use super::json::elements;
use super::{Reply, fresh_id};

/// How far a schema that refers to itself is followed, and how long a list is made.
const DEPTH: usize = 8;
const LONGEST_LIST: u64 = 4;
/// How many values are made of one schema.
const VALUES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offer {
    pub tools: Vec<Tool>,
    /// The tools that the reply may call, if not all.
    pub only: Option<Vec<String>>,
    pub must_call: bool,
    /// The reply's text has to be JSON of this schema.
    pub format: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tool {
    pub name: String,
    /// The group that it is offered in, which a call of it has to name too.
    pub namespace: Option<String>,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
    /// It takes free text, and OpenAI's APIs have another form for a call of it.
    pub is_custom: bool,
}

impl Offer {
    pub fn names(&self) -> Vec<String> {
        self.tools.iter().map(|tool| tool.name.clone()).collect()
    }

    pub(super) fn has_custom(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.is_custom && tool.name == name)
    }

    pub fn callable(&self) -> impl Iterator<Item = &Tool> {
        let allows = |tool: &&Tool| self.only.as_ref().is_none_or(|only| only.contains(&tool.name));
        self.tools.iter().filter(allows)
    }

    /// A runner that gets prose for the call or the JSON that it demanded fails, or retries for a minute.
    pub fn least_reply(&self, text: &str) -> Reply {
        let least = |schema| Sample { root: schema, text, left: VALUES }.of(schema, DEPTH);
        match (self.callable().next().filter(|_| self.must_call), &self.format) {
            (Some(tool), _) => {
                Reply::call(&fresh_id("call_"), &tool.name, &least(&tool.parameters))
            }
            (None, Some(schema)) => Reply::text(least(schema).to_string()),
            (None, None) => Reply::text(text),
        }
    }
}

/// Makes a value with no more than a JSON Schema requires.
struct Sample<'a> {
    root: &'a Value,
    text: &'a str,
    left: usize,
}

impl Sample<'_> {
    fn of(&mut self, schema: &Value, depth: usize) -> Value {
        let (Some(depth), Some(left)) = (depth.checked_sub(1), self.left.checked_sub(1)) else {
            return Value::Null;
        };
        self.left = left;
        if let Some(fixed) = schema.get("const").or(schema["enum"].get(0)) {
            return fixed.clone();
        }
        let root = self.root;
        let named = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
        let choice = || ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].get(0));
        if let Some(other) = named.or_else(choice) {
            return self.of(other, depth);
        }
        let kind = schema["type"].get(0).unwrap_or(&schema["type"]).as_str();
        // Gemini writes types in capitals.
        match kind.unwrap_or("object").to_ascii_lowercase().as_str() {
            "string" => self.text.into(),
            "integer" => schema.get("minimum").cloned().unwrap_or(json!(1)),
            // A number is mostly a score, as of how surely the runner is stuck in a loop. Like `false`, 0 raises no alarm.
            "number" => match (schema.get("minimum"), schema["exclusiveMinimum"].as_f64()) {
                (Some(least), _) => least.clone(),
                (None, Some(bound)) => json!(bound + 0.01),
                (None, None) => json!(0),
            },
            "boolean" => false.into(),
            "null" => Value::Null,
            "array" => {
                let length = schema["minItems"].as_u64().unwrap_or(0).min(LONGEST_LIST);
                (0..length).map(|_| self.of(&schema["items"], depth)).collect()
            }
            _ => {
                let required = elements(&schema["required"]).iter().filter_map(Value::as_str);
                let member =
                    |name: &str| (name.into(), self.of(&schema["properties"][name], depth));
                Value::Object(Map::from_iter(required.map(member)))
            }
        }
    }
}
