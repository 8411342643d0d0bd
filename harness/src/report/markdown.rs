//! The summary for a CI job's page.

use std::path::Path;

use super::wording::{
    Details, SCREEN, count_of, is_advice, list, pieces, tally_results, tally_scenarios,
};
use super::{Report, printable};

/// Keeps the page under the 1 MiB that GitHub shows.
const PROBLEMS_SHOWN: usize = 40;

pub fn markdown(report: &Report) -> String {
    let (name, certified) = (code(&report.runner.name), list(&report.certified));
    let mut page =
        format!("## runcert: {name}\n\nCertified: **{certified}**. {}.\n\n", report.headline());
    for certificate in report.claims() {
        page += &format!("- Profile `{}`: {}\n", certificate.profile, certificate.standing());
    }
    for note in report.notes() {
        page += &format!("- Note: {}\n", markdown_text(&note));
    }
    let findings = report.examples().into_iter().map(|(finding, example)| {
        (finding.label(), finding.summary.clone(), finding.details(example, Path::new("")))
    });
    let unsettled = report.unsettled().into_iter().map(|one| (one.label, one.title, one.details));
    let problems: Vec<_> = findings.chain(unsettled).collect();
    for (label, title, details) in problems.iter().take(PROBLEMS_SHOWN) {
        page += &format!("\n**{}** {}\n\n", label.to_uppercase(), prose(title));
        page += &items(details);
    }
    if let more @ 1.. = problems.len().saturating_sub(PROBLEMS_SHOWN) {
        page += &format!("\n{} in report.html.\n", count_of(more, "more is", "more are"));
    }
    page += "\n### What was judged\n\n| suite | scenarios | results |\n|---|---|---|\n";
    for suite in report.played_suites() {
        let (name, scenarios) = (markdown_text(suite[0].suite()), tally_scenarios(suite));
        page += &format!("| {name} | {scenarios} | {} |\n", tally_results(suite));
    }
    page + "\n" + &items(&report.facts())
}

fn items(details: &Details) -> String {
    let item = |(what, text): &(&str, String)| match *what {
        // An indented block has no fence that its text could close.
        SCREEN => format!("- {what}:\n\n      {}\n\n", text.replace('\n', "\n      ")),
        _ => format!("- {what}: {}\n", if is_advice(what) { prose(text) } else { code(text) }),
    };
    details.iter().map(item).collect()
}

/// Text in which backticks mark names, which stay code. Not for a table.
pub(super) fn prose(text: &str) -> String {
    let piece = |(is_name, piece)| if is_name { code(piece) } else { markdown_text(piece) };
    pieces(text).map(piece).collect()
}

/// A code span, in which not even an address or a mention becomes a link. Not for a table.
pub(super) fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let pad = if longest > 0 || text.is_empty() { " " } else { "" };
    let fence = "`".repeat(longest + 1);
    format!("{fence}{pad}{}{pad}{fence}", printable(text))
}

/// Text that stays text in a Markdown table.
pub fn markdown_text(text: &str) -> String {
    let escape =
        |c: char| if "\\`*_[]<>|&~$@#!".contains(c) { format!("\\{c}") } else { c.to_string() };
    let escaped: String = printable(text).chars().map(escape).collect();
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}
