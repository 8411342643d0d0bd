//! Runs side by side, as Markdown tables.

use std::collections::BTreeSet;

use super::doors::{differences, headless_twin};
use super::grid::{Cell, grid};
use super::wording::{count_of, list};
use super::{CrashPoints, Guide, Report, ScenarioReport, markdown_text};
use crate::verdict::{Level, Profile, Verdict};

/// Enough of a digest to tell two builds apart.
const DIGEST_SHOWN: usize = 12;

/// The runners against the kinds of their findings, and then against the requirements.
/// A runner's further runs through other doors get a table of their own.
pub fn comparison(all: &[Report], guide: &Guide) -> String {
    let firsts = all.iter().filter(|report| headless_twin(report, all).is_none());
    let (reports, doors) = (&Vec::from_iter(firsts.cloned()), differences(all));
    let rows = grid(reports, guide);
    if rows.is_empty() {
        return doors + &by_requirement(reports);
    }
    let names: Vec<_> = reports.iter().map(|report| markdown_text(&report.title())).collect();
    let mut table =
        format!("| cause | {} |\n|{}\n", names.join(" | "), "---|".repeat(names.len() + 1));
    for row in rows {
        let cells = row.cells.iter().map(|cell| match (cell, cell.level()) {
            (_, Some(Level::Must)) => "**must**",
            (_, Some(Level::Should)) => "should",
            (Cell::Clean, _) => "·",
            _ => "-",
        });
        table +=
            &format!("| {} | {} |\n", markdown_text(row.kind), Vec::from_iter(cells).join(" | "));
    }
    let legend = "`must`, `should`: it has such a finding. `·`: it was tried for one, and has none. `-`: not tried, or hidden by another of its findings.";
    let details = by_requirement(reports);
    format!(
        "{table}\n{legend}\n\n{doors}<details><summary>By requirement</summary>\n\n{details}\n</details>\n"
    )
}

/// One column for each report, and one row for each requirement that was judged. Beside others,
/// a pass that no other runner could be judged on gets no row.
fn by_requirement(reports: &[Report]) -> String {
    let row = |head: String, cell: &dyn Fn(&Report) -> String| {
        let cells: Vec<String> = reports.iter().map(cell).collect();
        format!("| {head} | {} |\n", cells.join(" | "))
    };
    let mut table = row("requirement".into(), &|report| markdown_text(&report.title()));
    table += &format!("|{}\n", "---|".repeat(reports.len() + 1));
    table += &row("version".into(), &|report| markdown_text(&report.runner.version));
    table += &row("build".into(), &|report| {
        let build = report.runner.package_sha256.as_ref().unwrap_or(&report.runner.binary_sha256);
        markdown_text(&build.chars().take(DIGEST_SHOWN).collect::<String>())
    });
    table += &row("isolation".into(), &|report| report.isolation.to_string());
    table += &row("certified".into(), &|report| list(&report.certified));
    // A profile that no runner earned has no certificate to qualify.
    let earned: BTreeSet<Profile> = reports.iter().flat_map(|one| one.certified.clone()).collect();
    for profile in &earned {
        table += &row(format!("profile {profile}"), &|report| {
            let own = report.profiles.iter().find(|own| own.profile == *profile);
            own.map_or("-".into(), |own| own.standing())
        });
    }
    if !earned.is_empty() {
        table += &row("capabilities".into(), &|report| list(&report.capabilities));
    }
    if reports.iter().any(|report| !report.weakened_terms().is_empty()) {
        table += &row("weakened by".into(), &|report| match report.weakened_terms().join("; ") {
            none if none.is_empty() => "-".into(),
            terms => terms,
        });
    }
    table += &row("scenarios passed, of those supported".into(), &|report| {
        let count = |verdict| {
            report.scenarios.iter().filter(|scenario| scenario.verdict() == verdict).count()
        };
        format!(
            "{} of {}",
            count(Verdict::Pass),
            report.scenarios.len() - count(Verdict::Unsupported)
        )
    });

    let scenarios = reports.iter().flat_map(|report| &report.scenarios);
    let swept: BTreeSet<&str> =
        scenarios.filter(|one| points(one).is_some()).map(|one| &*one.name).collect();
    for name in swept {
        let cell =
            |report: &Report| report.scenarios.iter().find(|one| one.name == name).and_then(points);
        if reports.len() == 1 || reports.iter().filter_map(cell).count() > 1 {
            let head = format!("{}: points found, tried, reached, failed", markdown_text(name));
            table += &row(head, &|report| cell(report).unwrap_or("-".into()));
        }
    }

    let judged = reports
        .iter()
        .flat_map(Report::results)
        .filter(|(_, result)| result.verdict != Verdict::Unsupported);
    let mut requirements: Vec<(&str, Level)> =
        judged.map(|(_, result)| (result.requirement.as_str(), result.level)).collect();
    requirements.sort();
    requirements.dedup_by_key(|(id, _)| *id);
    let judged = requirements.len();
    requirements.retain(|(id, _)| {
        let mut cells = reports.iter().map(|report| cell(report, id)).collect::<Vec<_>>();
        cells.retain(|cell| cell != "-");
        reports.len() == 1 || cells != ["pass"]
    });
    let left_out = judged - requirements.len();
    for (id, level) in requirements {
        let advice = if level == Level::Should { " (should)" } else { "" };
        table += &row(format!("{}{advice}", markdown_text(id)), &|report| cell(report, id));
    }
    table += "\n`fail 2/5`: it failed in 2 of the 5 scenarios that could judge it. `-`: unsupported, or not run.\n";
    if left_out > 0 {
        let left_out = count_of(left_out, "requirement", "requirements");
        table +=
            &format!("Left out: {left_out} that one runner passed and no other could judge.\n");
    }
    table
}

fn points(swept: &ScenarioReport) -> Option<String> {
    let CrashPoints { found, tried, reached, failed, .. } = swept.crash_points()?;
    Some(list([found, tried, reached, failed]))
}

fn cell(report: &Report, id: &str) -> String {
    let count = |verdict| {
        report
            .results()
            .filter(|(_, result)| result.requirement == id && result.verdict == verdict)
            .count()
    };
    let [passed, failed, inconclusive] =
        [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive].map(count);
    let judged = passed + failed + inconclusive;
    match (failed, inconclusive) {
        _ if judged == 0 => "-".to_owned(),
        (0, 0) => "pass".to_owned(),
        (0, _) => format!("inconclusive {inconclusive}/{judged}"),
        _ => format!("**fail {failed}/{judged}**"),
    }
}
