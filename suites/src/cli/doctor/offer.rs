//! The tools that the runner offered the model, and what each takes.

use runcert_harness::manifest::suggest;
use serde_json::Value;

use crate::requirements::prelude::*;

/// Where each wire API keeps the JSON Schema of a tool's arguments.
const SCHEMA_KEYS: [&str; 4] =
    ["parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema"];

/// The richest offer: a side request may come with fewer tools than the main loop.
pub(super) struct Offer {
    pub(super) names: Vec<String>,
    tools: Value,
}

impl Offer {
    pub(super) fn of(seen: &Evidence) -> Result<Self, Unjudged> {
        let requests = seen.all::<ModelRequest>()?.into_iter();
        let richest =
            requests.max_by_key(|request| (request.kind == RequestKind::Main, request.tools.len()));
        let request = richest.ok_or_else(|| Unjudged::because("no request was recorded"))?.fact;
        // Of a very large request only the head and tail are saved; the names are still known.
        let body: Value = serde_json::from_slice(&seen.file(&request.file)?).unwrap_or_default();
        Ok(Self { names: request.tools, tools: body["tools"].clone() })
    }

    pub(super) fn schema(&self, tool: &str) -> &Value {
        schema_within(&self.tools, tool).unwrap_or(&Value::Null)
    }

    /// Such as `shell(command, timeout?)`.
    pub(super) fn signature(&self, tool: &str) -> String {
        let (known, required) = self.parameters(tool);
        let marked =
            |name: &&str| format!("{name}{}", if required.contains(name) { "" } else { "?" });
        format!("{tool}({})", known.iter().map(marked).collect::<Vec<_>>().join(", "))
    }

    /// All of a tool's parameters, and those that it requires.
    fn parameters(&self, tool: &str) -> (Vec<&str>, Vec<&str>) {
        let schema = self.schema(tool);
        let known = schema["properties"].as_object().into_iter().flatten();
        let required = schema["required"].as_array().into_iter().flatten();
        (
            known.map(|(name, _)| name.as_str()).collect(),
            required.filter_map(Value::as_str).collect(),
        )
    }

    /// How a call departs from what the runner said that the tool takes.
    pub(super) fn misfit(&self, step: &ToolCall) -> Option<String> {
        self.misfit_of(&step.tool, &step.arguments, &format!("tools.{}.arguments", step.kind))
    }

    /// The same of the arguments that stand in the manifest under `key`.
    pub(super) fn misfit_of(&self, tool: &str, arguments: &Value, key: &str) -> Option<String> {
        let ((known, required), given) = (self.parameters(tool), arguments.as_object()?);
        let unknown =
            given.keys().find(|name| !known.is_empty() && !known.contains(&name.as_str()));
        if let Some(name) = unknown {
            return Some(format!("`{key}`: the tool has no `{name}`; {}", suggest(name, &known)));
        }
        let missing = required.iter().find(|name| !given.contains_key(**name))?;
        Some(format!("add `{missing}` to `{key}`; the tool requires it"))
    }
}

fn schema_within<'a>(value: &'a Value, tool: &str) -> Option<&'a Value> {
    match value {
        Value::Object(members) if value["name"] == tool && value["type"] != "namespace" => {
            SCHEMA_KEYS.iter().find_map(|key| members.get(*key))
        }
        Value::Object(members) => members.values().find_map(|inner| schema_within(inner, tool)),
        Value::Array(items) => items.iter().find_map(|inner| schema_within(inner, tool)),
        _ => None,
    }
}
