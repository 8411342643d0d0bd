//! `list` and `explain`.

use std::io::{self, Write};

use runcert_harness::manifest::aside_for_slip;
use runcert_harness::report::{Advice, printable};
use serde_json::json;
use tabwriter::TabWriter;

use crate::Error;
use crate::catalog::{GUIDE, entries, entry, requirements};

pub(super) fn list(out: &mut impl Write, as_json: bool) -> io::Result<()> {
    if as_json {
        let scenarios = entries().map(|entry| {
            let ids: Vec<&str> = entry.requirements().map(|requirement| requirement.id).collect();
            json!({"name": entry.name(), "summary": entry.scenario.summary, "needs": entry.scenario.needs, "since": entry.since(), "subject": entry.subject().id, "requirements": ids})
        });
        let requirements = requirements().into_iter().map(|one| {
            json!({"id": one.id, "level": one.level, "profile": one.profile, "sentence": one.sentence, "needs": one.needs, "since": one.since})
        });
        let (scenarios, requirements): (Vec<_>, Vec<_>) =
            (scenarios.collect(), requirements.collect());
        return writeln!(
            out,
            "{:#}",
            json!({"scenarios": scenarios, "requirements": requirements})
        );
    }
    let scenarios = entries().map(|entry| format!("{}\t{}", entry.name(), entry.scenario.summary));
    writeln!(out, "Scenarios\n{}", columns(scenarios))?;
    let requirements = requirements()
        .into_iter()
        .map(|one| format!("{}\t{}\t{}\t{}", one.id, one.level, one.profile, one.sentence));
    write!(out, "Requirements\n{}", columns(requirements))?;
    let runners: Vec<&str> = runcert_manifests::MANIFESTS.iter().map(|(name, _)| *name).collect();
    writeln!(out, "\nBuilt-in runners\n  {}", runners.join(", "))
}

pub(super) fn explain(id: &str) -> Result<String, Error> {
    if let Some(entry) = entry(id) {
        let rows = entry.requirements().map(|one| format!("{}\t{}", one.id, one.sentence));
        return Ok(format!(
            "{id} (since contract {})\n\n  {}\n{}\nIt is judged by, its subject first:\n{}",
            entry.since(),
            entry.scenario.summary,
            told(GUIDE.on_scenario(id).or(GUIDE.on_requirement(entry.subject().id))),
            columns(rows)
        ));
    }
    if let Some(advice) = GUIDE.on_finding(id) {
        return Ok(format!("{}\n\n  {}.\n{}", printable(id), advice.title, told(Some(advice))));
    }
    let all = requirements();
    let Some(requirement) = all.iter().find(|requirement| requirement.id == id) else {
        let names: Vec<String> = entries().map(|entry| entry.name()).collect();
        let ids = all.iter().map(|requirement| requirement.id);
        let ids: Vec<&str> = ids.chain(names.iter().map(String::as_str)).collect();
        let hint = aside_for_slip(id, &ids);
        return Err(Error::Usage(format!(
            "unknown requirement or scenario `{id}`{hint}; `runcert list` shows them all"
        )));
    };
    let (level, profile, since) = (requirement.level, requirement.profile, requirement.since);
    let mut text = format!(
        "{id} ({level}, profile {profile}, since contract {since})\n\n  {}\n",
        requirement.sentence
    );
    text += &told(GUIDE.on_requirement(id));
    if !requirement.needs.is_empty() {
        let needs: Vec<String> = requirement.needs.iter().map(ToString::to_string).collect();
        text +=
            &format!("\nIt is unsupported unless the manifest declares: {}\n", needs.join(", "));
    }
    let judging = entries().filter(|entry| entry.requirements().any(|other| other.id == id));
    let rows = judging.map(|entry| format!("{}\t{}", entry.name(), entry.scenario.summary));
    Ok(format!("{text}\nIt is judged in:\n{}", columns(rows)))
}

fn told(advice: Option<&Advice>) -> String {
    let told = |Advice { why, fix, .. }: &Advice| {
        format!("\nWhy it matters:\n  {why}\n\nThe usual fix:\n  {fix}\n")
    };
    advice.map(told).unwrap_or_default()
}

/// Indented lines, lined up at their tabs.
pub(super) fn columns(mut rows: impl Iterator<Item = String>) -> String {
    let mut table = TabWriter::new(Vec::new());
    rows.try_for_each(|row| writeln!(table, "  {row}")).expect("memory takes every write");
    String::from_utf8_lossy(&table.into_inner().expect("memory takes every write")).into_owned()
}
