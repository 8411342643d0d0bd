//! The page of every manifest key, from the doc comments on the manifest's types.

use std::collections::{HashSet, VecDeque};

use runcert_harness::manifest::Manifest;
use serde_json::Value;

const HEAD: &str = "# Manifest keys\n\n\
    <!-- Generated from the manifest's types by `cargo xtask docs`. -->\n\n\
    [manifest.md](manifest.md) explains templates, extractors and what a runner does in each step. Tables of one\n\
    kind, such as the five under `[tools]`, are described once, under the first name in the alphabet.\n";

/// Types that have a name in manifest.md, and no table here.
const NAMED: [(&str, &str); 4] = [
    ("Template", "template"),
    ("Extractor", "extractor"),
    ("Verb", "list of templates"),
    ("SeedFile", "`text`, `json` or `toml`"),
];

/// Panics at a key without a description, which fails the docs test.
pub(super) fn page() -> String {
    let root = schemars::schema_for!(Manifest).to_value();
    let (mut page, mut told) = (HEAD.to_owned(), HashSet::new());
    let mut tables = VecDeque::from([(String::new(), &root)]);
    while let Some((path, table)) = tables.pop_front() {
        let heading = if path.is_empty() { "Top level".to_owned() } else { format!("`[{path}]`") };
        page +=
            &format!("\n## {heading}\n\n| key | value | default | meaning |\n|---|---|---|---|\n");
        let mut inner = Vec::new();
        for (key, field) in table["properties"].as_object().into_iter().flatten() {
            let (name, target) = resolve(&root, field);
            let is_table = named(name).is_none() && target["properties"].is_object();
            if is_table && told.insert(name) {
                inner.push((format!("{path}.{key}").trim_start_matches('.').to_owned(), target));
            }
            page += &row(&root, table, key);
        }
        inner.into_iter().rev().for_each(|table| tables.push_front(table));
    }
    page
}

fn row(root: &Value, table: &Value, key: &str) -> String {
    let field = &table["properties"][key];
    let (name, target) = resolve(root, field);
    let required = table["required"].as_array().is_some_and(|keys| keys.contains(&key.into()));
    let default = match &field["default"] {
        _ if required => "required".to_owned(),
        Value::Null | Value::Array(_) | Value::Object(_) => String::new(),
        value => format!("`{value}`"),
    };
    // A type that many keys share says nothing about this one.
    let speaks_for_itself = field["description"].is_string() || named(name).is_some();
    let meaning = description(if speaks_for_itself { field } else { target });
    assert!(!meaning.is_empty(), "the manifest key `{key}` needs a doc comment");
    let choices: String = choices(target)
        .filter(|(_, meaning)| !meaning.is_empty())
        .map(|(choice, meaning)| format!("<br>`{choice}`: {meaning}"))
        .collect();
    format!("| `{key}` | {} | {default} | {meaning}{choices} |\n", kind(root, field))
}

/// The name and schema of the type that a field refers to, optional or not.
fn resolve<'a>(root: &'a Value, field: &'a Value) -> (&'a str, &'a Value) {
    let reference = field["$ref"].as_str().or(field["anyOf"][0]["$ref"].as_str());
    match reference.and_then(|reference| reference.strip_prefix("#/$defs/")) {
        Some(name) => (name, &root["$defs"][name]),
        None => ("", field),
    }
}

fn named(name: &str) -> Option<&'static str> {
    NAMED.iter().find(|(known, _)| *known == name).map(|(_, word)| *word)
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|")
}

/// The values of a closed choice, each with its meaning.
fn choices(schema: &Value) -> impl Iterator<Item = (&str, String)> {
    let variants = schema["oneOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice);
    variants.iter().flat_map(|variant| {
        let plain = variant["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let described = variant["const"].as_str().map(|choice| (choice, description(variant)));
        plain.map(|choice| (choice, String::new())).chain(described)
    })
}

fn kind(root: &Value, field: &Value) -> String {
    let (name, schema) = resolve(root, field);
    let choices: Vec<String> = choices(schema).map(|(choice, _)| format!("`{choice}`")).collect();
    match (named(name), schema["type"].as_str().or(schema["type"][0].as_str())) {
        (Some(word), _) => word.to_owned(),
        _ if !choices.is_empty() => choices.join(", "),
        (_, Some("array")) => format!("list of {}s", kind(root, &schema["items"])),
        (_, Some("object")) if schema["additionalProperties"].is_object() => {
            format!("name = {}", kind(root, &schema["additionalProperties"]))
        }
        (_, Some("object") | None) => "table".to_owned(),
        (_, Some(plain)) => plain.to_owned(),
    }
}
