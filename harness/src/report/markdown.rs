//! The summary for a CI job's page.

use super::wording::{count_of, list, tally_results, tally_scenarios};
use super::{Report, printable};

/// Keeps the page under the 1 MiB that GitHub shows.
const PROBLEMS_SHOWN: usize = 40;

pub fn markdown(report: &Report) -> String {
    let (name, certified) = (code(&report.runner.name), list(&report.certified));
    let mut page = format!("## runcert: {name}\n\nCertified: **{certified}**\n\n");
    for certificate in &report.profiles {
        page += &format!("- Profile `{}`: {}\n", certificate.profile, certificate.standing());
    }
    for note in report.notes() {
        page += &format!("- Note: {}\n", markdown_text(&note));
    }
    page += "\n| suite | scenarios | results |\n|---|---|---|\n";
    for suite in report.suites() {
        let (name, scenarios) = (markdown_text(suite[0].suite()), tally_scenarios(suite));
        page += &format!("| {name} | {scenarios} | {} |\n", tally_results(suite));
    }
    let problems = report.problems();
    for problem in problems.iter().take(PROBLEMS_SHOWN) {
        let (label, title) = (problem.first.label(), markdown_text(&problem.title()));
        let scenarios = list(problem.scenarios().into_iter().map(code));
        page += &format!("\n**{}** {title}\n\n- in: {scenarios}\n", label.to_uppercase());
        page += &code_items(problem.details());
    }
    if let more @ 1.. = problems.len().saturating_sub(PROBLEMS_SHOWN) {
        page += &format!("\n{} in report.html.\n", count_of(more, "more is", "more are"));
    }
    page + "\n### What was judged\n\n" + &code_items(report.facts())
}

fn code_items(items: Vec<(&str, String)>) -> String {
    items.iter().map(|(what, text)| format!("- {what}: {}\n", code(text))).collect()
}

/// A code span, in which not even an address or a mention becomes a link. Not for a table.
fn code(text: &str) -> String {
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
