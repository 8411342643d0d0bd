//! Where one runner behaves differently from door to door.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::Sighting;
use super::{Report, markdown_text};
use crate::manifest::Door;
use crate::verdict::Verdict;

const DOORS: [Door; 3] = [Door::Headless, Door::Acp, Door::Terminal];

/// The headless run of the same build, if `report` is a further one through another door.
pub(super) fn headless_twin<'a>(report: &Report, all: &'a [Report]) -> Option<&'a Report> {
    let is_twin = |other: &&Report| other.door().is_headless() && other.runner == report.runner;
    all.iter().find(is_twin).filter(|_| !report.door().is_headless())
}

/// A row for each finding that shows through one door, and not where it was tried through another.
pub(super) fn differences(all: &[Report]) -> String {
    let mut rows = String::new();
    for first in all.iter().filter(|report| report.door().is_headless()) {
        let is_own = |other: &&Report| other.runner == first.runner;
        let runs = DOORS.map(|door| all.iter().filter(is_own).find(|other| other.door() == door));
        let mut sightings: BTreeMap<String, Vec<Sighting>> = BTreeMap::new();
        for (id, own) in runs.iter().flatten().flat_map(|run| through_its_door(run)) {
            sightings.entry(id).or_default().extend(own);
        }
        let mut listed = BTreeSet::new();
        for finding in runs.iter().flatten().flat_map(|run| &run.findings) {
            let seen = sightings.get(&finding.id).map_or(&[][..], Vec::as_slice);
            let cells = runs.map(|run| run.map_or("-", |run| cell(run, &finding.id, seen)));
            if cells.contains(&"·") && listed.insert(&finding.id) {
                let (name, summary) =
                    (markdown_text(&first.runner.name), markdown_text(&finding.summary));
                rows += &format!("| {name} | {summary} | {} |\n", cells.join(" | "));
            }
        }
    }
    match all.iter().any(|report| headless_twin(report, all).is_some()) {
        false => String::new(),
        true if rows.is_empty() => {
            "No runner behaves differently from door to door.\n\n".to_owned()
        }
        true => format!(
            "| runner | what differs from door to door | headless | acp | terminal |\n|---|---|---|---|---|\n{rows}\n"
        ),
    }
}

/// Without what was seen in the suite of a door, which goes through that door in any run.
fn through_its_door(run: &Report) -> BTreeMap<String, Vec<Sighting<'_>>> {
    let is_of_a_door = |suite: &str| DOORS.iter().any(|door| door.to_string() == suite);
    let mut sightings = run.sightings();
    sightings.retain(|_, own| {
        own.retain(|one| !is_of_a_door(one.scenario.suite()));
        !own.is_empty()
    });
    sightings
}

fn cell(run: &Report, id: &str, seen: &[Sighting]) -> &'static str {
    let verdicts = Vec::from_iter(seen.iter().filter_map(|one| run.verdict_at(one)));
    match through_its_door(run).contains_key(id) {
        true => "**shows**",
        false if verdicts.contains(&Verdict::Pass) && !verdicts.contains(&Verdict::Fail) => "·",
        false => "-",
    }
}
