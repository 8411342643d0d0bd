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
        let runs = runs.map(|run| run.map(DoorRun::of));
        let mut listed = BTreeSet::new();
        for finding in runs.iter().flatten().flat_map(|run| &run.report.findings) {
            let id = &finding.id;
            let by_run = runs.iter().flatten().filter_map(|run| run.sightings.get(id));
            let seen = Vec::from_iter(by_run.flatten().copied());
            let cells =
                runs.each_ref().map(|run| run.as_ref().map_or("-", |run| run.cell(id, &seen)));
            if cells.contains(&"·") && listed.insert(id) {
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

struct DoorRun<'a> {
    report: &'a Report,
    /// Without what was seen in the suite of a door, which goes through that door in any run.
    sightings: BTreeMap<String, Vec<Sighting<'a>>>,
}

impl<'a> DoorRun<'a> {
    fn of(report: &'a Report) -> Self {
        let is_of_a_door = |suite: &str| DOORS.iter().any(|door| door.to_string() == suite);
        let mut sightings = report.sightings();
        sightings.retain(|_, own| {
            own.retain(|one| !is_of_a_door(one.scenario.suite()));
            !own.is_empty()
        });
        Self { report, sightings }
    }

    fn cell(&self, id: &str, seen: &[Sighting]) -> &'static str {
        let verdicts = Vec::from_iter(seen.iter().filter_map(|one| self.report.verdict_at(one)));
        match self.sightings.contains_key(id) {
            true => "**shows**",
            false if verdicts.contains(&Verdict::Pass) && !verdicts.contains(&Verdict::Fail) => "·",
            false => "-",
        }
    }
}
