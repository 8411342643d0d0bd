//! Which findings came, went and stayed between two runs.

use std::io::{self, Write};

use super::finding::Sighting;
use super::markdown::{code, prose};
use super::terminal::{BOLD, badge};
use super::wording::{count_of, list};
use super::{Finding, Report};
use crate::verdict::{Level, Verdict};

pub struct Diff<'a> {
    labels: [String; 2],
    /// In the order of [`Change`], and then the worst first.
    changes: Vec<(Change, &'a Finding, Option<String>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    New,
    Fixed,
    Unchanged,
    /// The later run judged nothing of where the earlier one showed it.
    NotTried,
}

impl Change {
    const ALL: [Self; 4] = [Self::New, Self::Fixed, Self::Unchanged, Self::NotTried];

    fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Fixed => "fixed",
            Self::Unchanged => "unchanged",
            Self::NotTried => "not tried again",
        }
    }
}

fn failed_all_of(run: &Report, sightings: &[Sighting]) -> bool {
    sightings.iter().all(|one| run.verdict_at(one) == Some(Verdict::Fail))
}

impl<'a> Diff<'a> {
    /// `labels` are fit to print.
    pub fn between(earlier: &'a Report, later: &'a Report, labels: [String; 2]) -> Self {
        let (then, now) = (earlier.sightings(), later.sightings());
        let mut changes = Vec::new();
        for finding in &later.findings {
            let (change, remark) = match earlier.findings.iter().find(|old| old.id == finding.id) {
                None if failed_all_of(earlier, &now[&finding.id]) => {
                    (Change::New, Some("another finding may have hidden it before".into()))
                }
                None if earlier.has_tried(&now[&finding.id]) => (Change::New, None),
                None => (Change::New, Some(format!("{} was not tried for it", labels[0]))),
                Some(old) => {
                    // What the earlier run had no chance to show is no change.
                    let mut own = now[&finding.id].clone();
                    own.retain(|one| earlier.has_tried(&[*one]));
                    let struck = own.iter().filter_map(|one| one.cause().about);
                    let further = struck.filter(|thing| !old.about.contains(thing));
                    let further: std::collections::BTreeSet<_> = further.collect();
                    match (further.is_empty(), finding.level < old.level) {
                        (true, false) => (Change::Unchanged, None),
                        (true, true) => {
                            (Change::New, Some("it broke only a `should` before".into()))
                        }
                        _ => (Change::New, Some(format!("it now also strikes {}", list(further)))),
                    }
                }
            };
            changes.push((change, finding, remark));
        }
        for finding in earlier.findings.iter().filter(|old| !now.contains_key(&old.id)) {
            let was_tried = later.has_tried(&then[&finding.id]);
            changes.push((if was_tried { Change::Fixed } else { Change::NotTried }, finding, None));
        }
        changes.sort_by_key(|(change, ..)| *change);
        Self { labels, changes }
    }

    pub fn breaks_a_further_must(&self) -> bool {
        self.of(Change::New).any(|(finding, _)| finding.level == Level::Must)
    }

    fn of(&self, wanted: Change) -> impl Iterator<Item = (&Finding, &Option<String>)> {
        let own = self.changes.iter().filter(move |(change, ..)| *change == wanted);
        own.map(|(_, finding, remark)| (*finding, remark))
    }

    /// Such as `1 new (1 must), 0 fixed, 3 unchanged (1 must, 2 should)`.
    fn tally(&self) -> String {
        let counts = Change::ALL.into_iter().filter_map(|change| {
            let of_level = |level| {
                let count = self.of(change).filter(|(finding, _)| finding.level == level).count();
                (count > 0).then(|| format!("{count} {level}"))
            };
            let levels = [Level::Must, Level::Should].into_iter().filter_map(of_level);
            match self.of(change).count() {
                0 => (change != Change::NotTried).then(|| format!("0 {}", change.name())),
                count => Some(format!("{count} {} ({})", change.name(), list(levels))),
            }
        });
        list(counts)
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let [earlier, later] = &self.labels;
        writeln!(out, "{BOLD}From {earlier} to {later}{BOLD:#}: {}", self.tally())?;
        for change in Change::ALL.into_iter().filter(|change| self.of(*change).count() > 0) {
            writeln!(out, "\n{BOLD}{}{BOLD:#}", change.name().to_uppercase())?;
            for (finding, remark) in self.of(change) {
                writeln!(out, "  {} {}", badge(finding.level), finding.summary)?;
                remark.iter().try_for_each(|remark| writeln!(out, "    note:   {remark}"))?;
                writeln!(out, "    id:     {}", finding.id)?;
                if change == Change::New {
                    writeln!(out, "    fix:    {}\n    repeat: {}", finding.fix, finding.command)?;
                }
            }
        }
        Ok(())
    }

    /// For a pull request. What stayed is folded away.
    pub fn markdown(&self) -> String {
        let [earlier, later] = self.labels.each_ref().map(|label| code(label));
        let mut page = format!("## runcert: from {earlier} to {later}\n\n{}\n", self.tally());
        for change in Change::ALL {
            let item = |(finding, remark): (&Finding, &Option<String>)| {
                let remark =
                    remark.as_ref().map(|it| format!(" ({})", prose(it))).unwrap_or_default();
                let mut item =
                    format!("- **{}** {}{remark}\n", finding.level, prose(&finding.summary));
                item += &format!("  - id: {}\n", code(&finding.id));
                if change == Change::New {
                    item += &format!(
                        "  - fix: {}\n  - repeat: {}\n",
                        prose(&finding.fix),
                        code(&finding.command)
                    );
                }
                item
            };
            let (items, name) = (self.of(change).map(item).collect::<String>(), change.name());
            let count = count_of(self.of(change).count(), "finding", "findings");
            page += &match change {
                _ if items.is_empty() => String::new(),
                Change::New | Change::Fixed => format!("\n### {count} {name}\n\n{items}"),
                _ => {
                    format!("\n<details><summary>{count} {name}</summary>\n\n{items}\n</details>\n")
                }
            };
        }
        page
    }
}
