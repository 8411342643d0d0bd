//! Tables that the manifest lacks, proposed from the tools that the runner offers.

use runcert_harness::manifest::{Tools, mentions};
use serde_json::{Map, Value, json};

use super::offer::Offer;
use super::remark::{Found, Remark};
use crate::requirements::prelude::*;

/// For each table: what a tool's name holds, and the variables that its arguments have to take.
const TABLES: [(ToolKind, &[&str], &[&str]); 4] = [
    (ToolKind::Read, &["read", "view", "cat"], &["file"]),
    (ToolKind::Write, &["write", "create", "save"], &["file", "content"]),
    (ToolKind::Edit, &["edit", "replace"], &["file", "old", "new"]),
    (ToolKind::Subagent, &["agent", "task", "delegate"], &["task"]),
];

/// For each variable, what the name of a parameter that takes it holds.
const PARAMETERS: [(&str, &[&str]); 5] = [
    ("old", &["old", "search", "find"]),
    ("new", &["new", "replacement", "replacewith"]),
    ("content", &["content", "text"]),
    ("file", &["path", "file"]),
    ("task", &["prompt", "task", "message", "instruction"]),
];

pub(super) fn further_tables(seen: &Evidence) -> Found {
    let (offer, manifest) = (Offer::of(seen)?, seen.manifest());
    let schemas =
        Vec::from_iter(offer.names.iter().map(|name| (name.as_str(), offer.schema(name))));
    let mut remark = Remark::new("declares the tools for files and subagents that it offers");
    for (table, line) in propose(&schemas, &manifest.tools) {
        remark = remark.note(format!("for more suites, add under `[tools]`: {table} = {line}"));
    }
    let overlays = [
        (Capability::Mcp, "[mcp]"),
        (Capability::Deny, "[deny]"),
        (Capability::Hook, "[hook]"),
        (Capability::ReadOnly, "[read_only]"),
        (Capability::OwnWorktree, "[own_worktree]"),
        (Capability::Receipts, "[events]"),
        (Capability::Acp, "[acp]"),
        (Capability::Terminal, "[terminal]"),
    ];
    let lacking =
        Vec::from_iter(overlays.iter().filter(|(it, _)| !manifest.can(*it)).map(|it| it.1));
    Ok(remark.saw_any(
        "if it has them",
        (!lacking.is_empty()).then(|| format!("declare {}", lacking.join(", "))),
    ))
}

/// Each table that `declared` lacks and an offered tool fits, as inline TOML.
fn propose(offered: &[(&str, &Value)], declared: &Tools) -> Vec<(ToolKind, String)> {
    let missing = TABLES.iter().filter(|(kind, ..)| declared.get(*kind).is_none());
    let proposals = missing.filter_map(|(kind, hints, variables)| {
        let named = offered
            .iter()
            .filter(|(name, _)| hints.iter().any(|hint| name.to_lowercase().contains(hint)));
        let fitting = named.map(|(name, schema)| (name, arguments(schema, variables)));
        let mut fitting =
            fitting.filter(|(_, arguments)| variables.iter().all(|it| mentions(arguments, &[it])));
        let (name, arguments) = fitting.next()?;
        Some((
            *kind,
            toml::Value::try_from(json!({ "name": name, "arguments": arguments }))
                .ok()?
                .to_string(),
        ))
    });
    proposals.collect()
}

/// Each variable goes to one parameter: to a required one, if one fits.
fn arguments(schema: &Value, variables: &[&str]) -> Value {
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let mut parameters = Vec::from_iter(schema["properties"].as_object().into_iter().flatten());
    parameters.sort_by_key(|(name, _)| !is_required(name));
    let (mut open, mut filled) = (variables.to_vec(), Map::new());
    for (name, inner) in parameters {
        let (plain, kind) = (
            name.to_lowercase().replace('_', ""),
            inner["type"].as_str().unwrap_or_default().to_lowercase(),
        );
        let fits = |(variable, hints): &&(&str, &[&str])| {
            open.contains(variable) && hints.iter().any(|it| plain.contains(it))
        };
        let value = match (kind.as_str(), PARAMETERS.iter().find(fits)) {
            ("string", Some((variable, _))) => {
                open.retain(|other| other != variable);
                format!("{{{{{variable}}}}}").into()
            }
            _ if !is_required(name) => continue,
            ("array", _) => json!([arguments(&inner["items"], &open)]),
            ("boolean", _) => false.into(),
            ("integer" | "number", _) => 1.into(),
            _ => inner["enum"].get(0).cloned().unwrap_or_else(|| "CHOOSE".into()),
        };
        filled.insert(name.clone(), value);
    }
    filled.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taking(required: &[&str], optional: &[&str]) -> Value {
        let properties = required
            .iter()
            .chain(optional)
            .map(|name| ((*name).to_owned(), json!({ "type": "string" })));
        json!({ "properties": Map::from_iter(properties), "required": required })
    }

    #[test]
    fn each_table_gets_the_tool_whose_parameters_fit() {
        let mut nested = taking(&["path", "edits"], &[]);
        nested["properties"]["edits"] =
            json!({ "type": "array", "items": taking(&["oldText", "newText"], &[]) });
        let offered = [
            ("read_process", taking(&["id"], &[])),
            ("Read", taking(&["file_path"], &["pages"])),
            ("todowrite", taking(&["content"], &[])),
            ("edit", nested),
            ("task", taking(&["description", "prompt"], &["task_id"])),
        ];
        let offered = offered.each_ref().map(|(name, schema)| (*name, schema));
        let proposed = Vec::from_iter(
            propose(&offered, &Tools::default())
                .into_iter()
                .map(|(kind, line)| format!("{kind} = {line}")),
        );
        let due = [
            r#"read = { arguments = { file_path = "{{file}}" }, name = "Read" }"#,
            r#"edit = { arguments = { edits = [{ newText = "{{new}}", oldText = "{{old}}" }], path = "{{file}}" }, name = "edit" }"#,
            r#"subagent = { arguments = { description = "CHOOSE", prompt = "{{task}}" }, name = "task" }"#,
        ];
        assert_eq!(proposed, due);
    }
}
