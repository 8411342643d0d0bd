//! Runners against kinds of findings.

use super::{Finding, Guide, Report};
use crate::verdict::Level;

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
            _ if report.has_tried(&seen) => Cell::Clean,
            _ => Cell::NotTried,
        };
        Row { kind, cells: reports.iter().map(cell).collect() }
    };
    kinds.into_iter().map(|finding| row(&finding.kind)).collect()
}
