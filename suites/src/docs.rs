//! The pages under `docs/` that are generated from the code.

mod manifest_keys;
mod schemas;

use std::fmt::Write;

use runcert_harness::provider::retained;
use runcert_scenarios::resource_reconciliation::wire as resources;
use runcert_scenarios::retained_run;
use runcert_scenarios::workspace_lifecycle::contract as workspace;

use crate::catalog::{Entry, SUITES, entries, requirements};

/// The path of each page, relative to `docs/`, and its text.
pub fn pages() -> Vec<(&'static str, String)> {
    let mut pages = vec![
        ("requirements.md", requirements_page().expect("writing to a string cannot fail")),
        ("schemas/resource-verbs.json", schema::<resources::Verbs>()),
        ("schemas/workspace-request.json", schema::<workspace::Request>()),
        ("schemas/workspace-reply.json", schema::<workspace::Reply>()),
        ("schemas/retained-verbs.json", schema::<retained_run::contract::Verbs>()),
        ("schemas/retained-records.json", schema::<retained_run::records::Record>()),
        ("schemas/retained-provider.json", schema::<retained::api::Bodies>()),
        ("manifest-keys.md", manifest_keys::page()),
    ];
    pages.extend(schemas::pages());
    pages
}

fn schema<T: schemars::JsonSchema>() -> String {
    format!("{:#}\n", schemars::schema_for!(T).as_value())
}

fn code_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| format!("`{}`", item.to_string())).collect::<Vec<_>>().join(" ")
}

fn requirements_page() -> Result<String, std::fmt::Error> {
    let mut page = String::from(
        "# Scenarios and requirements\n\n\
         <!-- Generated from the catalog by `cargo xtask docs`. -->\n\n\
         A scenario is `unsupported` when the manifest lacks a capability that it needs. The grace period for a\n\
         process to end is 10 s. `runcert explain ID` lists the scenarios that judge a requirement, and\n\
         [verdicts.md](verdicts.md) says how results add up to a certificate.\n",
    );
    for suite in SUITES {
        writeln!(
            page,
            "\n## Suite `{}`\n\n| scenario | story | needs |\n|---|---|---|",
            suite.name
        )?;
        for Entry { scenario, .. } in suite.entries {
            writeln!(
                page,
                "| `{}` | {} | {} |",
                scenario.name,
                scenario.summary,
                code_list(scenario.needs)
            )?;
        }
    }
    for group in requirements().chunk_by(|a, b| a.profile == b.profile) {
        let profile = group[0].profile;
        writeln!(
            page,
            "\n## Profile `{profile}`\n\nMandatory capabilities: {}.\n",
            code_list(profile.mandatory())
        )?;
        writeln!(page, "| id | level | holds when | judged in |\n|---|---|---|---|")?;
        for requirement in group {
            let judges =
                |entry: &&Entry| entry.requirements().any(|other| other.id == requirement.id);
            let own: Vec<&Entry> = entries().filter(judges).collect();
            let judged_in = match own.len() {
                count if count == entries().count() => "every scenario".to_owned(),
                count @ 4.. => format!("{count} scenarios"),
                _ => code_list(own.iter().map(|entry| entry.scenario.name)),
            };
            writeln!(
                page,
                "| `{}` | {} | {} | {judged_in} |",
                requirement.id, requirement.level, requirement.sentence
            )?;
        }
    }
    Ok(page)
}
