//! What needs attention in a run besides its findings: results that could not be judged, and
//! entries of the baseline that no longer hold.

use super::wording::{Details, count_of, list};
use super::{Report, RequirementResult, ScenarioReport};
use crate::verdict::Verdict;

pub(super) struct Unsettled {
    /// `inconclusive`, `known inconclusive` or `stale`.
    pub label: String,
    pub title: String,
    pub details: Details,
    pub is_known: bool,
}

impl Report {
    pub(super) fn unsettled(&self) -> Vec<Unsettled> {
        let mut groups: Vec<Vec<(&ScenarioReport, &RequirementResult)>> = Vec::new();
        for found in self.results().filter(|(_, result)| result.verdict == Verdict::Inconclusive) {
            let gist = |one: &RequirementResult| (one.label(), one.reason.clone());
            match groups.iter_mut().find(|group| gist(group[0].1) == gist(found.1)) {
                Some(group) => group.push(found),
                None => groups.push(vec![found]),
            }
        }
        let inconclusive = groups.iter().map(|group| inconclusive(group));
        inconclusive.chain(self.scenarios.iter().flat_map(stale)).collect()
    }
}

fn inconclusive(group: &[(&ScenarioReport, &RequirementResult)]) -> Unsettled {
    const SHOWN: usize = 4;
    let (scenario, first) = group[0];
    let scenarios: Vec<_> = group.chunk_by(|a, b| a.0.name == b.0.name).collect();
    let places = scenarios.iter().take(SHOWN).map(|same| {
        let ids = match same.len() {
            ..=SHOWN => list(same.iter().map(|(_, result)| &result.requirement)),
            count => format!("{count} requirements"),
        };
        ("in", format!("{}{}: {ids}", same[0].0.name, same[0].1.rate_in_brackets()))
    });
    let more = scenarios.len().checked_sub(SHOWN).filter(|more| *more > 0);
    let more = more.map(|more| ("and in", count_of(more, "more scenario", "more scenarios")));
    let known = first.excuse().map(|known| ("baseline", known.reason.clone()));
    Unsettled {
        label: first.label(),
        title: first.reason.clone().unwrap_or_default(),
        is_known: known.is_some(),
        details: places
            .chain(more)
            .chain(known)
            .chain([("repeat", scenario.command.clone())])
            .collect(),
    }
}

fn stale(scenario: &ScenarioReport) -> Option<Unsettled> {
    let results = scenario.results.iter().filter(|result| result.is_stale());
    let findings = scenario.stale.iter().map(|stale| &stale.finding);
    let names: Vec<_> = results.map(|result| &result.requirement).chain(findings).collect();
    (!names.is_empty()).then(|| Unsettled {
        label: "stale".to_owned(),
        title: format!("the baseline lists what now passes in {}", scenario.name),
        details: vec![("remove, or mark as flaky", list(names))],
        is_known: false,
    })
}
