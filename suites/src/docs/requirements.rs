//! The page of every scenario and requirement, from the catalog.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use crate::catalog::{Entry, SUITES, entries, requirements};

pub(super) fn page() -> Result<String, fmt::Error> {
    let mut page = String::from(
        "# Scenarios and requirements\n\n\
         <!-- Generated from the catalog by `cargo xtask docs`. -->\n\n\
         A scenario is `unsupported` when the manifest lacks a capability that it needs. The grace period for a\n\
         process to end is 10 s. `runcert explain ID` lists the scenarios that judge a requirement, and\n\
         [verdicts.md](verdicts.md) says how results add up to a certificate. What is marked (2) came with\n\
         [contract 2](verdicts.md#contracts). The last column counts the [real runners](comparison.md) and worktree tools that\n\
         have passed or failed a requirement; with none, it has only been judged on the reference.\n",
    );
    let judged: BTreeMap<String, Vec<String>> =
        toml::from_str(include_str!("judged.toml")).expect("it is generated");
    for suite in SUITES {
        writeln!(
            page,
            "\n## Suite `{}`\n\n| scenario | story | subject | needs |\n|---|---|---|---|",
            suite.name
        )?;
        for entry @ Entry { scenario, .. } in suite.entries {
            writeln!(
                page,
                "| `{}`{} | {} | `{}` | {} |",
                scenario.name,
                mark(entry.since()),
                scenario.summary,
                entry.subject().id,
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
        writeln!(
            page,
            "| id | level | holds when | judged in | real runners |\n|---|---|---|---|---|"
        )?;
        for requirement in group {
            let judges =
                |entry: &&Entry| entry.requirements().any(|other| other.id == requirement.id);
            let own: Vec<&Entry> = entries().filter(judges).collect();
            let judged_in = match own.len() {
                count if count == entries().count() => "every scenario".to_owned(),
                count @ 4.. => format!("{count} scenarios"),
                _ => code_list(own.iter().map(|entry| entry.name())),
            };
            let real =
                judged.get(requirement.id).map_or("none".to_owned(), |all| all.len().to_string());
            writeln!(
                page,
                "| `{}`{} | {} | {} | {judged_in} | {real} |",
                requirement.id,
                mark(requirement.since),
                requirement.level,
                requirement.sentence
            )?;
        }
    }
    Ok(page)
}

fn mark(contract: u32) -> String {
    if contract == 1 { String::new() } else { format!(" ({contract})") }
}

fn code_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| format!("`{}`", item.to_string())).collect::<Vec<_>>().join(" ")
}
