//! What a run changes in a baseline.

use std::collections::{BTreeMap, BTreeSet};

use super::edit::{Edit, apply};
use super::entry::{Entry, OfFinding, OfResults};
use super::{Baseline, Known};
use crate::report::finding::{Sighting, example};
use crate::report::{Report, RequirementResult, STORIES};
use crate::verdict::{Diagnosis, Level, Verdict};

struct Update<'a> {
    report: &'a Report,
    /// The results and the findings that no entry has spoken for yet.
    results: BTreeMap<(&'a str, &'a str), &'a RequirementResult>,
    findings: BTreeMap<String, Vec<Sighting<'a>>>,
    /// For each finding, the entries for results that it takes over from, each with whether that
    /// result had other causes too.
    forebears: BTreeMap<String, Vec<(bool, &'a OfResults)>>,
    added: BTreeMap<(&'a str, Known), Vec<String>>,
}

impl Baseline {
    /// The baseline in `text`, edited so that `report` meets it as far as that was judged.
    pub fn updated(text: &str, report: &Report) -> Result<String, String> {
        // A reason of several lines may be written anew.
        let baseline = Self::parse(&text.replace("\r\n", "\n"))?;
        let tried = report.results().filter(|(scenario, _)| !scenario.inert);
        let results = tried.map(|(one, result)| ((&*one.name, &*result.requirement), result));
        let mut findings = report.sightings();
        findings.values_mut().for_each(|all| all.retain(|one| !one.scenario.inert));
        findings.retain(|_, sightings| !sightings.is_empty());
        let (forebears, added) = Default::default();
        let mut update = Update { report, results: results.collect(), findings, forebears, added };

        let mut edits = Vec::new();
        for (index, entry) in baseline.known.iter().enumerate() {
            if let Entry::Results(entry) = entry {
                edits.extend(update.results_entry(entry).map(|edit| (index, edit)));
            }
        }
        for (index, entry) in baseline.known.iter().enumerate() {
            if let Entry::Finding(entry) = entry {
                edits.extend(update.finding_entry(entry).map(|edit| (index, edit)));
            }
        }
        edits.sort_by_key(|(index, _)| *index);
        let added = update.new_entries();
        if edits.is_empty() && added.is_empty() {
            return Ok(text.to_owned());
        }
        let edited = apply(text, &edits, &added).ok_or("it cannot be edited")?;
        Self::parse(&edited).map(|_| edited)
    }
}

impl<'a> Update<'a> {
    /// A failure leaves it for the entries of its findings, and takes the reason along.
    fn results_entry(&mut self, entry: &'a OfResults) -> Option<Edit> {
        let (mut leaving, mut has_heirs) = (Vec::new(), false);
        for id in &entry.requirements {
            let Some(result) = self.results.remove(&(&*entry.scenario, &**id)) else { continue };
            match result.verdict {
                Verdict::Pass if !entry.flaky => {}
                Verdict::Fail => {
                    let causes = result.violations.iter().flat_map(|violation| &violation.cause);
                    let ids = BTreeSet::from_iter(causes.map(|cause| &cause.finding));
                    for id in &ids {
                        self.forebears
                            .entry((*id).clone())
                            .or_default()
                            .push((ids.len() > 1, entry));
                    }
                    has_heirs = true;
                }
                verdict if verdict == entry.verdict && !entry.flaky && sometimes_passed(result) => {
                    let known = Known { verdict, reason: entry.reason.clone(), flaky: true };
                    self.added.entry((&entry.scenario, known)).or_default().push(id.clone());
                    has_heirs = true;
                }
                _ => continue,
            }
            leaving.push(id.clone());
        }
        (!leaving.is_empty()).then_some(Edit::Drop { ids: leaving, keeps_comments: has_heirs })
    }

    /// What someone left open stays open, and a reason is only ever added to.
    fn finding_entry(&mut self, entry: &OfFinding) -> Option<Edit> {
        let sightings = self.findings.remove(&entry.finding).unwrap_or_default();
        let is_gone_from = |name: &String| {
            !entry.flaky
                && self.report.scenario(name).is_some_and(|scenario| scenario.is_settled())
                && sightings.iter().all(|one| one.scenario.name != *name)
        };
        let mut now = entry.clone();
        now.seen_in = now.seen_in.filter(|name| !is_gone_from(name));
        now.only_in.retain(|name| !is_gone_from(name));
        if sightings.is_empty() {
            let is_gone = now.witnesses().count() == 0 && entry.witnesses().count() > 0;
            let would_widen = now.only_in.is_empty() && !entry.only_in.is_empty();
            return match is_gone || would_widen {
                true => Some(Edit::Remove),
                false => (now != *entry).then_some(Edit::Restate(now)),
            };
        }
        let seen = self.entry_for(entry.finding.clone(), &sightings);
        (now.level, now.flaky) = (now.level.min(seen.level), now.flaky || seen.flaky);
        now.about.extend(seen.about.into_iter().filter(|_| !entry.about.is_empty()));
        if entry.only_in.is_empty() {
            now.seen_in.get_or_insert_with(|| example(&sightings).scenario.name.clone());
        } else {
            now.only_in.extend(sightings.iter().map(|one| one.scenario.name.clone()));
        }
        for reason in self.reasons_for(&entry.finding) {
            if !now.reason.contains(reason) {
                now.reason = format!("{} {reason}", now.reason);
            }
        }
        (now != *entry).then_some(Edit::Restate(now))
    }

    /// Those of its forebears, but for one that was plainly given for another cause.
    fn reasons_for(&self, finding: &str) -> Vec<&'a str> {
        let forebears = self.forebears.get(finding).map_or(&[][..], |all| all);
        let stands_alone_elsewhere = |entry: &OfResults| {
            let mut all = self.forebears.values().flatten();
            all.any(|(is_shared, other)| !is_shared && other.reason == entry.reason)
        };
        let own = forebears
            .iter()
            .filter(|(is_shared, entry)| !is_shared || !stands_alone_elsewhere(entry));
        let mut told = BTreeSet::new();
        own.map(|(_, entry)| entry.reason.as_str()).filter(|reason| told.insert(*reason)).collect()
    }

    fn entry_for(&self, finding: String, sightings: &[Sighting]) -> OfFinding {
        let (example, is_located) = (example(sightings), Diagnosis::is_located(&finding));
        let was_flaky = |scenario: &str| {
            let mut forebears = self.forebears.get(&finding).into_iter().flatten();
            forebears.any(|(_, entry)| entry.scenario == scenario && entry.flaky)
        };
        let is_flaky = |one: &&Sighting| one.is_flaky() || was_flaky(&one.scenario.name);
        let steady = sightings
            .iter()
            .filter(|one| !is_flaky(one) && one.result.level == example.result.level);
        let witness = steady
            .clone()
            .chain([&example])
            .min_by_key(|one| is_flaky(one) || one.scenario.name != example.scenario.name);
        let flaky = if is_located {
            steady.count() == 0
        } else {
            sightings.iter().any(|one| is_flaky(&one))
        };
        let summary = self
            .report
            .findings
            .iter()
            .find(|one| one.id == finding)
            .map(|one| one.summary.clone());
        let reason = match self.reasons_for(&finding).join(" ") {
            none if none.is_empty() => summary.unwrap_or_else(|| example.cause().summary) + ".",
            given => given,
        };
        let scenarios = sightings.iter().map(|one| one.scenario.name.clone());
        OfFinding {
            level: example.result.level,
            about: sightings.iter().filter_map(|one| one.cause().about).collect(),
            seen_in: witness.filter(|_| is_located).map(|one| one.scenario.name.clone()),
            only_in: scenarios.filter(|_| !is_located).collect(),
            finding,
            reason,
            flaky,
        }
    }

    fn new_entries(mut self) -> Vec<Entry> {
        for (&(scenario, id), result) in &self.results {
            if result.verdict == Verdict::Inconclusive && result.level == Level::Must {
                let (verdict, flaky) =
                    (result.verdict, sometimes_passed(result) || scenario == STORIES);
                let known =
                    Known { verdict, reason: result.reason.clone().unwrap_or_default(), flaky };
                self.added.entry((scenario, known)).or_default().push(id.to_owned());
            }
        }
        let mut findings =
            Vec::from_iter(self.findings.iter().map(|(id, all)| self.entry_for(id.clone(), all)));
        findings.sort_by_key(|entry| {
            self.report.findings.iter().position(|one| one.id == entry.finding)
        });
        let results = self.added.into_iter().map(|((scenario, known), requirements)| {
            let Known { verdict, reason, flaky } = known;
            OfResults { scenario: scenario.to_owned(), requirements, verdict, reason, flaky }
        });
        findings.into_iter().map(Entry::Finding).chain(results.map(Entry::Results)).collect()
    }
}

fn sometimes_passed(result: &RequirementResult) -> bool {
    result.rate.is_some_and(|rate| rate.passed > 0)
}
