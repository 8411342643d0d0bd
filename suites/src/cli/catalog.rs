//! `list` and `explain`.

use std::io::{self, Write};

use runcert_harness::manifest::aside_for_slip;
use serde_json::json;

use crate::Error;
use crate::catalog::{entries, entry, requirements};

pub(super) fn list(out: &mut impl Write, as_json: bool) -> io::Result<()> {
    if as_json {
        let scenarios = entries().map(|entry| {
            let ids: Vec<&str> = entry.requirements().map(|requirement| requirement.id).collect();
            json!({"name": entry.name(), "summary": entry.scenario.summary, "needs": entry.scenario.needs, "requirements": ids})
        });
        let requirements = requirements().into_iter().map(|one| {
            json!({"id": one.id, "level": one.level, "profile": one.profile, "sentence": one.sentence, "needs": one.needs})
        });
        let (scenarios, requirements): (Vec<_>, Vec<_>) =
            (scenarios.collect(), requirements.collect());
        return writeln!(
            out,
            "{:#}",
            json!({"scenarios": scenarios, "requirements": requirements})
        );
    }
    writeln!(out, "Scenarios")?;
    entries()
        .try_for_each(|entry| writeln!(out, "  {:<45} {}", entry.name(), entry.scenario.summary))?;
    writeln!(out, "\nRequirements")?;
    for one in requirements() {
        writeln!(
            out,
            "  {:<27} {:<6} {:<10} {}",
            one.id,
            one.level.to_string(),
            one.profile.to_string(),
            one.sentence
        )?;
    }
    let runners: Vec<&str> = runcert_manifests::MANIFESTS.iter().map(|(name, _)| *name).collect();
    writeln!(out, "\nBuilt-in runners\n  {}", runners.join(", "))
}

pub(super) fn explain(id: &str) -> Result<String, Error> {
    if let Some(entry) = entry(id) {
        let rows = entry.requirements().map(|one| format!("  {:<27} {}\n", one.id, one.sentence));
        return Ok(format!(
            "{id}\n\n  {}\n\nIt is judged by:\n{}",
            entry.scenario.summary,
            rows.collect::<String>()
        ));
    }
    let all = requirements();
    let Some(requirement) = all.iter().find(|requirement| requirement.id == id) else {
        let ids: Vec<&str> = all.iter().map(|requirement| requirement.id).collect();
        let hint = aside_for_slip(id, &ids);
        return Err(Error::Usage(format!(
            "unknown requirement `{id}`{hint}; `runcert list` shows them all"
        )));
    };
    let (level, profile, since) = (requirement.level, requirement.profile, requirement.since);
    let mut text = format!(
        "{id} ({level}, profile {profile}, since contract {since})\n\n  {}\n",
        requirement.sentence
    );
    if !requirement.needs.is_empty() {
        let needs: Vec<String> = requirement.needs.iter().map(ToString::to_string).collect();
        text +=
            &format!("\nIt is unsupported unless the manifest declares: {}\n", needs.join(", "));
    }
    text += "\nIt is judged in:\n";
    for entry in entries().filter(|entry| entry.requirements().any(|other| other.id == id)) {
        text += &format!("  {:<45} {}\n", entry.name(), entry.scenario.summary);
    }
    Ok(text)
}
