//! The report as a person reads it. Write it to an `anstream` stream, which drops the colours
//! where they are not wanted.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::wording::{VIOLATIONS_SHOWN, tally_results};
use super::{CrashPoints, Rate, Report, RequirementResult, ScenarioReport, printable};
use crate::verdict::{Level, Verdict};

const BOLD: Style = Style::new().bold();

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
        format!("; {tried} of {found} crash points tried, {missed} not reached, {failed} failed")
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

/// What went wrong, grouped by cause, and then where the run stands. `folder` is the output folder.
pub fn summary(out: &mut impl Write, report: &Report, folder: &Path) -> io::Result<()> {
    problems(out, &report.scenarios, folder)?;
    writeln!(out)?;
    for suite in report.suites() {
        let passed = suite.iter().filter(|one| one.verdict() == Verdict::Pass).count();
        let (name, total, results) = (suite[0].suite(), suite.len(), tally_results(suite));
        writeln!(
            out,
            "{BOLD}{name}{BOLD:#}: {passed} of {total} scenarios pass; results: {results}"
        )?;
    }
    for certificate in &report.profiles {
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
    let capabilities: Vec<String> = report.capabilities.iter().map(ToString::to_string).collect();
    writeln!(
        out,
        "runner: {name} ({version}); isolation: {}; seed: {}",
        report.isolation, report.seed
    )?;
    writeln!(out, "capabilities: {}", capabilities.join(", "))?;
    report.notes().iter().try_for_each(|note| writeln!(out, "note: {note}"))
}

type Found<'a> = (&'a ScenarioReport, &'a RequirementResult);

/// What the baseline does not allow: failures by requirement, inconclusive results by their
/// reason, and stale entries.
pub fn problems(
    out: &mut impl Write,
    scenarios: &[ScenarioReport],
    folder: &Path,
) -> io::Result<()> {
    let mut failed: BTreeMap<(Level, &str), Vec<Found>> = BTreeMap::new();
    let mut unjudged: BTreeMap<&str, Vec<Found>> = BTreeMap::new();
    for scenario in scenarios {
        for result in scenario.results.iter().filter(|result| result.excuse().is_none()) {
            let group = match result.verdict {
                Verdict::Fail => failed.entry((result.level, &result.requirement)).or_default(),
                Verdict::Inconclusive => {
                    unjudged.entry(result.reason.as_deref().unwrap_or_default()).or_default()
                }
                Verdict::Pass | Verdict::Unsupported => continue,
            };
            group.push((scenario, result));
        }
    }
    failed.values().try_for_each(|group| failure(out, group, folder))?;
    unjudged.iter().try_for_each(|(reason, group)| inconclusive(out, reason, group))?;
    scenarios.iter().try_for_each(|scenario| stale(out, scenario))
}

fn stale(out: &mut impl Write, scenario: &ScenarioReport) -> io::Result<()> {
    let stale = scenario.results.iter().filter(|result| result.is_stale());
    let ids: Vec<&str> = stale.map(|result| result.requirement.as_str()).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let (style, name) = (style(Verdict::Fail), &scenario.name);
    writeln!(out, "\n{style}STALE{style:#}: the baseline lists what now passes in {name}")?;
    writeln!(out, "  remove, or mark as flaky: {}", ids.join(", "))
}

fn failure(out: &mut impl Write, group: &[Found], folder: &Path) -> io::Result<()> {
    let RequirementResult { requirement, level, sentence, .. } = group[0].1;
    let style = style(if *level == Level::Must { Verdict::Fail } else { Verdict::Inconclusive });
    writeln!(out, "\n{style}FAIL {requirement}{style:#} ({level}): {sentence}")?;
    // Scenarios that differ only in their pids, ids and times are told of once.
    let gist = |result: &RequirementResult| {
        let texts =
            result.violations.iter().flat_map(|violation| violation.observed.split([' ', '/']));
        texts.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect::<String>()
    };
    let mut causes: Vec<Vec<Found>> = Vec::new();
    for found in group {
        match causes.iter_mut().find(|cause| gist(cause[0].1) == gist(found.1)) {
            Some(cause) => cause.push(*found),
            None => causes.push(vec![*found]),
        }
    }
    for cause in causes {
        let (scenario, result) = cause[0];
        writeln!(out, "  in {}", with_rate(cause[0]))?;
        for violation in result.violations.iter().take(VIOLATIONS_SHOWN) {
            writeln!(
                out,
                "    expected: {}\n    observed: {}",
                violation.expected, violation.observed
            )?;
            let place = printable(&folder.join(&violation.evidence).to_string_lossy());
            writeln!(out, "    evidence: {place}")?;
            violation.command.iter().try_for_each(|own| writeln!(out, "    repeat:   {own}"))?;
        }
        if result.violations.len() > VIOLATIONS_SHOWN {
            writeln!(
                out,
                "    and {} more in report.json",
                result.violations.len() - VIOLATIONS_SHOWN
            )?;
        }
        if result.violations.iter().take(VIOLATIONS_SHOWN).any(|one| one.command.is_none()) {
            writeln!(out, "    repeat:   {}", scenario.command)?;
        }
        cause[1..]
            .iter()
            .try_for_each(|found| writeln!(out, "    likewise in {}", with_rate(*found)))?;
    }
    Ok(())
}

fn with_rate((scenario, result): Found) -> String {
    let rate = result.rate.map(|Rate { passed, of }| format!(" (passed {passed} of {of})"));
    format!("{}{}", scenario.name, rate.unwrap_or_default())
}

fn inconclusive(out: &mut impl Write, reason: &str, group: &[Found]) -> io::Result<()> {
    let style = style(Verdict::Inconclusive);
    writeln!(out, "\n{style}INCONCLUSIVE{style:#}: {reason}")?;
    for same in group.chunk_by(|a, b| a.0.name == b.0.name) {
        let ids: Vec<&str> = same.iter().map(|(_, result)| result.requirement.as_str()).collect();
        let ids = if ids.len() > VIOLATIONS_SHOWN {
            format!("{} requirements", ids.len())
        } else {
            ids.join(", ")
        };
        writeln!(out, "  in {}: {ids}", with_rate(same[0]))?;
    }
    writeln!(out, "  repeat: {}", group[0].0.command)
}
