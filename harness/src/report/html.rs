//! One self-contained page, with no script. The template escapes every value.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::finding::Sighting;
use super::grid::{Cell, grid};
use super::wording::{
    Details, count_of, is_advice, list, pieces, tally, tally_results, tally_scenarios,
};
use super::{Finding, Guide, Report, RequirementResult, ScenarioReport, Timeline};
use crate::verdict::{Level, Verdict};

/// The most marks on a timeline's axis.
const TICKS: u64 = 10;
/// More findings than this get no timeline of their own, which keeps the page small.
const TIMELINES: usize = 60;

pub fn html(report: &Report) -> Result<String, minijinja::Error> {
    let mut scenarios: Vec<&ScenarioReport> = report.scenarios.iter().collect();
    scenarios
        .sort_by_key(|one| (Reverse(one.gate().max(Verdict::Unsupported)), rank(one.verdict())));
    let profiles = report.claims().map(|one| {
        json!({ "name": one.profile, "certified": one.obstacles.is_empty(), "standing": prose(&one.standing()) })
    });
    let suites = report
        .played_suites()
        .map(|own| [own[0].suite().into(), tally_scenarios(own), tally_results(own)]);
    let findings = report.examples().into_iter().enumerate();
    let findings = findings.map(|(at, (one, example))| finding(one, example, at < TIMELINES));
    let unsettled = report.unsettled().into_iter().map(|one| {
        json!({ "label": one.label, "title": prose(&one.title), "details": details(one.details) })
    });
    let context = json!({
        "runner": report.runner,
        "verdict": verdict(report),
        "headline": prose(&report.headline()),
        "facts": details(report.facts()),
        "notes": report.notes(),
        "profiles": profiles.collect::<Vec<_>>(),
        "suites": suites.collect::<Vec<_>>(),
        "findings": findings.collect::<Vec<_>>(),
        "unsettled": unsettled.collect::<Vec<_>>(),
        "requirements": requirements(report),
        "scenarios": scenarios.into_iter().map(scenario).collect::<Vec<_>>(),
    });
    render("report.html", context)
}

/// The runners against the kinds of their findings.
pub fn comparison_html(reports: &[Report], guide: &Guide) -> Result<String, minijinja::Error> {
    let rows = grid(reports, guide).into_iter().map(|row| {
        let cells = row.cells.iter().zip(reports).map(|(cell, report)| match cell {
            Cell::Found(findings) => {
                let at = report.findings.iter().position(|one| one.id == findings[0].id);
                let summaries = Vec::from_iter(findings.iter().map(|one| &*one.summary)).join("; ");
                json!({ "mark": cell.level(), "finding": at, "summary": summaries.replace('`', "") })
            }
            Cell::Clean => json!({ "mark": "clean" }),
            Cell::NotTried => json!({ "mark": "untried" }),
        });
        json!({ "kind": row.kind, "cells": cells.collect::<Vec<_>>() })
    });
    let runners = reports.iter().map(|report| {
        let findings = report.examples().into_iter().map(|(one, it)| finding(one, it, false));
        let count = |level| report.findings.iter().filter(|one| one.level == level).count();
        json!({
            "name": report.title(), "version": report.runner.version, "verdict": verdict(report),
            "musts": count(Level::Must), "shoulds": count(Level::Should),
            "findings": findings.collect::<Vec<_>>(),
        })
    });
    render(
        "comparison.html",
        json!({ "rows": Vec::from_iter(rows), "runners": Vec::from_iter(runners) }),
    )
}

fn render(page: &str, context: Value) -> Result<String, minijinja::Error> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // The ending of a template's name is what turns the escaping on.
    templates.add_template("report.html", include_str!("page/report.html"))?;
    templates.add_template("comparison.html", include_str!("page/comparison.html"))?;
    templates.add_template("parts.html", include_str!("page/parts.html"))?;
    templates.add_template("timeline.html", include_str!("page/timeline.html"))?;
    templates.add_template("style.css", include_str!("page/style.css"))?;
    templates.get_template(page)?.render(Serde(context))
}

fn verdict(report: &Report) -> Value {
    let fails = report.findings.iter().any(|finding| finding.level == Level::Must);
    let is_open = report.scenarios.iter().any(|one| one.has_must(Verdict::Inconclusive));
    let (tone, words) = match &report.certified[..] {
        [] if fails => ("fail", "Fails".to_owned()),
        [] if is_open || report.judged_nothing() => ("inconclusive", "Inconclusive".to_owned()),
        [] => ("open", "Not certified".to_owned()),
        earned => {
            (if fails { "inconclusive" } else { "pass" }, format!("Certified: {}", list(earned)))
        }
    };
    json!({ "tone": tone, "words": words })
}

fn prose(text: &str) -> Value {
    json!(Vec::from_iter(pieces(text)))
}

fn details(details: Details) -> Value {
    let shown = |(what, text): (&str, String)| json!({ "what": what, "prose": is_advice(what).then(|| prose(&text)), "text": text });
    details.into_iter().map(shown).collect()
}

fn finding(finding: &Finding, example: Sighting, is_drawn: bool) -> Value {
    let Sighting { scenario, violation, .. } = example;
    let is_drawn = is_drawn && violation.at_ms.is_some() && !scenario.timeline.lanes.is_empty();
    json!({
        "label": finding.label(),
        "summary": prose(&finding.summary),
        "count": count_of(finding.scenarios.len(), "scenario", "scenarios"),
        "scenario": scenario.name,
        "details": details(finding.details(example, Path::new(""))),
        "timeline": is_drawn.then(|| timeline(&scenario.timeline, violation.at_ms)),
    })
}

/// Failures first, and last what was not judged at all.
fn rank(verdict: Verdict) -> (bool, Reverse<Verdict>) {
    (verdict == Verdict::Unsupported, Reverse(verdict))
}

fn requirements(report: &Report) -> Vec<Value> {
    let mut by_id: BTreeMap<&str, Vec<&RequirementResult>> = BTreeMap::new();
    for (_, result) in report.results() {
        by_id.entry(&result.requirement).or_default().push(result);
    }
    let worst = |own: &[&RequirementResult]| {
        own.iter().map(|one| one.verdict).min_by_key(|verdict| rank(*verdict))
    };
    let mut rows: Vec<_> = by_id.into_values().collect();
    rows.sort_by_key(|own| (worst(own).map(rank), own[0].level));
    let row = |own: &Vec<&RequirementResult>| {
        let RequirementResult { requirement, level, profile, sentence, .. } = own[0];
        json!({
            "id": requirement, "level": level, "profile": profile, "sentence": sentence,
            "verdict": worst(own), "tally": tally(own.iter().map(|one| one.verdict)),
        })
    };
    rows.iter().map(row).collect()
}

fn scenario(scenario: &ScenarioReport) -> Value {
    let (mut noted, passed): (Vec<_>, Vec<_>) =
        scenario.results.iter().partition(|one| one.verdict != Verdict::Pass || one.is_stale());
    noted.sort_by_key(|result| (rank(result.verdict), result.level));
    let alike = |a: &&RequirementResult, b: &&RequirementResult| {
        (a.label(), a.details()) == (b.label(), b.details())
    };
    let results = noted.chunk_by(alike).map(|same| {
        let ids = list(same.iter().map(|result| &result.requirement));
        json!({ "label": same[0].label(), "ids": ids, "details": details(same[0].details()) })
    });
    json!({
        "name": scenario.name,
        "verdict": scenario.verdict(),
        "duration": seconds(scenario.duration_ms),
        "tally": tally_results(std::slice::from_ref(scenario)),
        "results": results.collect::<Vec<_>>(),
        "details": details(vec![
            ("passed", list(passed.iter().map(|result| &result.requirement))),
            ("repeat", scenario.command.clone()),
        ]),
        "timeline": timeline(&scenario.timeline, None),
    })
}

fn seconds(ms: u64) -> String {
    format!("{} s", ms as f64 / 1000.0)
}

/// Places are percentages of the timeline's width.
fn timeline(timeline: &Timeline, violation_ms: Option<u64>) -> Value {
    let whole = timeline.duration_ms.max(1);
    let share = |ms: u64| format!("{:.2}", 100.0 * ms.min(whole) as f64 / whole as f64);
    let mut round = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = round.find(|step| whole / step < TICKS).unwrap_or(whole);
    let ticks = (0..=whole / step).map(|tick| [share(tick * step), seconds(tick * step)]);
    let lanes = timeline.lanes.iter().map(|lane| {
        let items = lane.items.iter().map(|item| {
            let until = item.until_ms.map_or(String::new(), |ms| format!(" to {}", seconds(ms)));
            json!({
                "kind": item.kind,
                "left": share(item.at_ms),
                "width": item.until_ms.map(|until| share(until.saturating_sub(item.at_ms))),
                "label": item.label,
                "when": seconds(item.at_ms) + &until,
                "late": item.at_ms > whole / 2,
            })
        });
        json!({ "name": lane.name, "items": items.collect::<Vec<_>>() })
    });
    let violation = violation_ms
        .map(|ms| json!({ "left": share(ms), "when": seconds(ms), "late": ms > whole / 2 }));
    let items = timeline
        .lanes
        .iter()
        .flat_map(|lane| lane.items.iter().map(|it| (it.at_ms, &*lane.name, &*it.label)));
    let mut events =
        Vec::from_iter(items.chain(violation_ms.map(|ms| (ms, "", "the violation is seen"))));
    events.sort_by_key(|(ms, ..)| *ms);
    let events =
        events.into_iter().map(|(ms, lane, label)| [seconds(ms), lane.into(), label.into()]);
    json!({
        "events": violation.is_some().then(|| Vec::from_iter(events)),
        "violation": violation,
        "ticks": ticks.collect::<Vec<_>>(),
        "lanes": lanes.collect::<Vec<_>>(),
        "omitted": timeline.omitted,
    })
}
