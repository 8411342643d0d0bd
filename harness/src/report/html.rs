//! One self-contained page, with no script. The template escapes every value.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::problem::Problem;
use super::wording::{list, tally, tally_results, tally_scenarios};
use super::{Report, RequirementResult, ScenarioReport, Timeline};
use crate::verdict::Verdict;

/// The most marks on a timeline's axis.
const TICKS: u64 = 10;

pub fn html(report: &Report) -> Result<String, minijinja::Error> {
    let mut scenarios: Vec<&ScenarioReport> = report.scenarios.iter().collect();
    scenarios
        .sort_by_key(|one| (Reverse(one.gate().max(Verdict::Unsupported)), rank(one.verdict())));
    let profiles = report.profiles.iter().map(|one| {
        json!({ "name": one.profile, "certified": one.obstacles.is_empty(), "standing": one.standing() })
    });
    let suites = report
        .suites()
        .map(|own| [own[0].suite().into(), tally_scenarios(own), tally_results(own)]);
    let context = json!({
        "runner": report.runner,
        "certified": list(&report.certified),
        "facts": report.facts(),
        "notes": report.notes(),
        "profiles": profiles.collect::<Vec<_>>(),
        "suites": suites.collect::<Vec<_>>(),
        "problems": report.problems().iter().map(problem).collect::<Vec<_>>(),
        "requirements": requirements(report),
        "scenarios": scenarios.into_iter().map(scenario).collect::<Vec<_>>(),
    });
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // The ending of a template's name is what turns the escaping on.
    templates.add_template("report.html", include_str!("page/report.html"))?;
    templates.add_template("timeline.html", include_str!("page/timeline.html"))?;
    templates.add_template("style.css", include_str!("page/style.css"))?;
    templates.get_template("report.html")?.render(Serde(context))
}

/// Failures first, and last what was not judged at all.
fn rank(verdict: Verdict) -> (bool, Reverse<Verdict>) {
    (verdict == Verdict::Unsupported, Reverse(verdict))
}

fn problem(problem: &Problem) -> Value {
    json!({
        "label": problem.first.label(),
        "title": problem.title(),
        "scenarios": problem.scenarios(),
        "details": problem.details(),
    })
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
        json!({ "label": same[0].label(), "ids": ids, "details": same[0].details() })
    });
    json!({
        "name": scenario.name,
        "verdict": scenario.verdict(),
        "open": scenario.gate() > Verdict::Unsupported || scenario.verdict() == Verdict::Fail,
        "duration": seconds(scenario.duration_ms),
        "tally": tally_results(std::slice::from_ref(scenario)),
        "command": scenario.command,
        "results": results.collect::<Vec<_>>(),
        "passed": list(passed.iter().map(|result| &result.requirement)),
        "timeline": timeline(&scenario.timeline),
    })
}

fn seconds(ms: u64) -> String {
    format!("{} s", ms as f64 / 1000.0)
}

/// Places are percentages of the timeline's width.
fn timeline(timeline: &Timeline) -> Value {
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
    json!({
        "ticks": ticks.collect::<Vec<_>>(),
        "lanes": lanes.collect::<Vec<_>>(),
        "omitted": timeline.omitted,
    })
}
