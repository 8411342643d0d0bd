//! The published JSON Schemas, from the types and tables that runcert itself reads by.

use runcert_harness::manifest::Manifest;
use runcert_harness::provider::retained;
use runcert_harness::report::Report;
use runcert_scenarios::resource_reconciliation::wire as resources;
use runcert_scenarios::retained_run;
use runcert_scenarios::workspace_lifecycle::contract as workspace;
use schemars::{JsonSchema, schema_for};
use serde_json::{Map, Value, json};

use crate::ledger::RECONCILED_EVENT;
use crate::ledger::schema::{self, Fields, Kind};

pub(super) fn pages() -> Vec<(&'static str, String)> {
    let schemas = [
        ("schemas/manifest.schema.json", manifest()),
        ("schemas/report.schema.json", of_type::<Report>()),
        ("schemas/story.schema.json", of_type::<crate::story_file::StoryFile>()),
        ("schemas/resource-verbs.json", of_type::<resources::Verbs>()),
        ("schemas/workspace-request.json", of_type::<workspace::Request>()),
        ("schemas/workspace-reply.json", of_type::<workspace::Reply>()),
        ("schemas/retained-verbs.json", of_type::<retained_run::contract::Verbs>()),
        ("schemas/retained-records.json", of_type::<retained_run::records::Record>()),
        ("schemas/retained-provider.json", of_type::<retained::api::Bodies>()),
        ("schemas/ledger-state.schema.json", ledger("A task line, or the runtime state", state())),
        ("schemas/ledger-event.schema.json", ledger("A line of an event log", event())),
        ("schemas/ledger-db.schema.json", ledger("A line of agent.db", db_line())),
        (
            "schemas/ledger-process.schema.json",
            ledger("A process record", of_fields(&[schema::PROCESS])),
        ),
        (
            "schemas/ledger-transcript.schema.json",
            ledger("A transcript", of_fields(&[schema::TRANSCRIPT])),
        ),
    ];
    schemas.into_iter().map(|(name, schema)| (name, format!("{schema:#}\n"))).collect()
}

fn of_type<T: JsonSchema>() -> Value {
    schema_for!(T).to_value()
}

/// The schema of a file, which may leave any key but the versions to the manifest it extends.
fn manifest() -> Value {
    let mut schema = of_type::<Manifest>();
    for table in schema["$defs"].as_object_mut().into_iter().flat_map(Map::values_mut) {
        table.as_object_mut().and_then(|table| table.remove("required"));
    }
    let whole = std::mem::replace(&mut schema["required"], json!(["format", "contract"]));
    schema["anyOf"] = json!([{"required": ["extends"]}, {"required": whole}]);
    schema
}

fn ledger(title: &str, mut schema: Value) -> Value {
    schema["$schema"] = schemars::consts::meta_schemas::DRAFT2020_12.into();
    schema["title"] = title.into();
    schema["description"] = "What `ledger.readable` asks for. Other fields are allowed.".into();
    schema
}

fn of_fields(tables: &[Fields]) -> Value {
    let mut properties = Map::new();
    for (kind, names) in tables.iter().copied().flatten() {
        let schema = match kind {
            Kind::String => json!({"type": "string"}),
            Kind::Integer => json!({"type": "integer", "minimum": 0}),
            Kind::Boolean => json!({"type": "boolean"}),
        };
        properties.extend(names.iter().map(|name| ((*name).to_owned(), schema.clone())));
    }
    json!({"type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties})
}

fn state() -> Value {
    of_fields(&[schema::RUN_STATE])
}

fn event() -> Value {
    let mut event = of_fields(&[schema::EVENT]);
    event["if"] = json!({"properties": {"eventType": {"const": RECONCILED_EVENT}}});
    event["then"] = state();
    event
}

fn db_line() -> Value {
    let by_type = schema::BY_RECORD_TYPE.map(|(record_type, fields)| {
        json!({
            "if": {"properties": {"recordType": {"const": record_type}}},
            "then": of_fields(&[schema::RUN_RECORD, fields]),
        })
    });
    let covered = crate::ledger::LedgerTool::ALL.map(|tool| tool.to_string());
    let other_tool = json!({"type": "string", "not": {"enum": covered}});
    let mut line = of_fields(&[schema::DB_LINE]);
    line["if"] = json!({"required": ["tool"], "properties": {"tool": other_tool}});
    line["else"] = json!({"allOf": by_type});
    line
}
