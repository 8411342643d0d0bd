//! The report as a person reads it. Write it to an `anstream` stream, which drops the colours
//! where they are not wanted.

use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::wording::{Details, list, tally_results, tally_scenarios};
use super::{CrashPoints, Report, RequirementResult, ScenarioReport, printable};
use crate::verdict::{Level, Verdict};

pub(super) const BOLD: Style = Style::new().bold();

fn style(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Fail => AnsiColor::Red,
        Verdict::Inconclusive => AnsiColor::Yellow,
        Verdict::Unsupported => AnsiColor::BrightBlack,
    };
    colour.on_default().bold()
}

/// How far a sweep went; empty for any other scenario.
fn swept(scenario: &ScenarioReport) -> String {
    scenario.crash_points().map_or(String::new(), |points| {
        let CrashPoints { found, tried, missed, failed, .. } = points;
        let both = ["points.recoveries", "points.killed"].map(|name| scenario.counts.get(name));
        let how = match both {
            [Some(states), Some(kills)] => {
                format!(", by {states} recoveries from kept states and {kills} real kills")
            }
            _ => String::new(),
        };
        format!(
            "; {tried} of {found} crash points tried, {missed} not reached, {failed} failed{how}"
        )
    })
}

/// One line for a scenario that has finished.
pub fn progress(out: &mut impl Write, scenario: &ScenarioReport) -> io::Result<()> {
    let (verdict, seconds) = (scenario.verdict(), scenario.duration_ms as f64 / 1000.0);
    let detail = scenario
        .why_unsupported()
        .unwrap_or_else(|| tally_results(std::slice::from_ref(scenario)) + &swept(scenario));
    let detail = match scenario.results.iter().filter_map(RequirementResult::excuse).count() {
        0 => detail,
        known => format!("{detail} ({known} in the baseline)"),
    };
    let (style, label, name) = (style(verdict), verdict.to_string(), &scenario.name);
    writeln!(out, "{style}{label:>12}{style:#} {name:<44} {seconds:5.1} s  {detail}")
}

/// Where the run stands, and then its findings. `folder` is the output folder, if there is one.
pub fn summary(out: &mut impl Write, report: &Report, folder: &Path) -> io::Result<()> {
    writeln!(out)?;
    for suite in report.played_suites() {
        let (name, scenarios) = (suite[0].suite(), tally_scenarios(suite));
        writeln!(out, "{BOLD}{name}{BOLD:#}: scenarios: {scenarios} | {}", tally_results(suite))?;
    }
    for certificate in report.claims() {
        let style =
            if certificate.obstacles.is_empty() { style(Verdict::Pass) } else { Style::new() };
        writeln!(
            out,
            "profile {}: {style}{}{style:#}",
            certificate.profile,
            certificate.standing()
        )?;
    }
    let (name, version) = (printable(&report.runner.name), &report.runner.version);
    let (isolation, seed) = (report.isolation, report.seed);
    writeln!(out, "runner: {name} ({version}); isolation: {isolation}; seed: {seed}")?;
    writeln!(out, "capabilities: {}", list(&report.capabilities))?;
    report.notes().iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
    if !folder.as_os_str().is_empty() {
        writeln!(out, "reports and evidence: {}", printable(&folder.to_string_lossy()))?;
    }
    problems(out, report, folder)
}

/// What could not be judged, and then the findings. What the baseline excuses gets one line.
pub fn problems(out: &mut impl Write, report: &Report, folder: &Path) -> io::Result<()> {
    for one in report.unsettled().iter().filter(|one| !one.is_known) {
        let style = style(if one.label == "stale" { Verdict::Fail } else { Verdict::Inconclusive });
        writeln!(out, "\n{style}{}{style:#}: {}", one.label.to_uppercase(), one.title)?;
        details(out, &one.details)?;
    }
    writeln!(out, "\n{BOLD}{}.{BOLD:#}", report.headline())?;
    let (known, new): (Vec<_>, Vec<_>) =
        report.examples().into_iter().partition(|(finding, _)| finding.known.is_some());
    for (finding, _) in known {
        writeln!(out, "  {}: {}", finding.label(), finding.summary)?;
    }
    for (finding, example) in new {
        writeln!(out, "\n{} {BOLD}{}{BOLD:#}", badge(finding.level), finding.summary)?;
        details(out, &finding.details(example, folder))?;
    }
    Ok(())
}

pub(super) fn badge(level: Level) -> String {
    let style = style(if level == Level::Must { Verdict::Fail } else { Verdict::Inconclusive });
    format!("{style}{}{style:#}", level.to_string().to_uppercase())
}

fn details(out: &mut impl Write, details: &Details) -> io::Result<()> {
    details.iter().try_for_each(|(what, text)| {
        writeln!(out, "  {:<9} {}", format!("{what}:"), text.replace('\n', "\n            "))
    })
}
