//! Runners against kinds of findings.

use std::collections::BTreeSet;

use super::finding::Sighting;
use super::{Finding, Guide, Report};
use crate::verdict::{Level, Verdict};

pub(super) struct Row<'a> {
    pub kind: &'a str,
    /// One for each report.
    pub cells: Vec<Cell<'a>>,
}

pub(super) enum Cell<'a> {
    /// The worst first.
    Found(Vec<&'a Finding>),
    /// It was judged where another runner showed this, and does not.
    Clean,
    /// Or another finding of its own fails the same results, and may hide this one.
    NotTried,
}

impl Cell<'_> {
    pub fn level(&self) -> Option<Level> {
        if let Self::Found(findings) = self { Some(findings[0].level) } else { None }
    }
}

/// A row for each kind that some runner shows: those that break a `must` first, each by its weight.
pub(super) fn grid<'a>(reports: &'a [Report], guide: &Guide) -> Vec<Row<'a>> {
    let mut kinds: Vec<&Finding> = reports.iter().flat_map(|report| &report.findings).collect();
    kinds.sort_by_key(|one| (&one.kind, one.level));
    kinds.dedup_by_key(|one| &one.kind);
    kinds.sort_by_key(|one| (one.level, guide.rank(&one.kind)));
    let sightings: Vec<_> = reports.iter().map(Report::sightings).collect();
    let row = |kind: &'a str| {
        let own = |report: &'a Report| report.findings.iter().filter(move |one| one.kind == kind);
        let seen = reports.iter().zip(&sightings).flat_map(|(report, sightings)| {
            own(report).filter_map(|finding| sightings.get(&finding.id)).flatten().copied()
        });
        let seen = Vec::from_iter(seen);
        let cell = |report| match Vec::from_iter(own(report)) {
            findings if !findings.is_empty() => Cell::Found(findings),
            _ if is_free_of(report, &seen) => Cell::Clean,
            _ => Cell::NotTried,
        };
        Row { kind, cells: reports.iter().map(cell).collect() }
    };
    kinds.into_iter().map(|finding| row(&finding.kind)).collect()
}

/// Whether some requirement that these broke holds for this runner, wherever they broke it.
fn is_free_of(report: &Report, seen: &[Sighting]) -> bool {
    let verdicts_on = |id: &str| {
        let broken = seen.iter().filter(|one| one.result.requirement == id);
        Vec::from_iter(broken.filter_map(|one| report.verdict_at(one)))
    };
    let ids = BTreeSet::from_iter(seen.iter().map(|one| &*one.result.requirement));
    ids.into_iter()
        .map(verdicts_on)
        .any(|all| all.contains(&Verdict::Pass) && !all.contains(&Verdict::Fail))
}
