//! What a run changes in a baseline.

use std::collections::BTreeMap;

use super::edit::{Edit, apply};
use super::{Baseline, Entry, Known};
use crate::report::{Report, RequirementResult};
use crate::verdict::{Level, Verdict};

impl Baseline {
    /// The baseline in `text`, edited so that `report` meets it as far as that was judged.
    pub fn updated(text: &str, report: &Report) -> Result<String, String> {
        let tried = report.results().filter(|(scenario, _)| !scenario.inert);
        let mut results: BTreeMap<(&str, &str), &RequirementResult> =
            tried.map(|(one, result)| ((&*one.name, &*result.requirement), result)).collect();
        let (baseline, mut edits) = (Self::parse(text)?, Vec::new());
        let mut added: BTreeMap<(&str, Known), Vec<String>> = BTreeMap::new();

        for (index, entry) in baseline.known.iter().enumerate() {
            let before = Known { reason: entry.reason.clone(), ..entry.known() };
            let mut changed: BTreeMap<Option<Known>, Vec<String>> = BTreeMap::new();
            for id in &entry.requirements {
                let Some(result) = results.remove(&(&*entry.scenario, &**id)) else { continue };
                let now = revised(&before, result);
                if now.as_ref() != Some(&before) {
                    changed.entry(now).or_default().push(id.clone());
                }
            }
            let leaving: Vec<String> = changed.values().flatten().cloned().collect();
            // If none of it stays as it was, one part takes over its place and its comments.
            let heir = changed.last_entry().filter(|last| last.key().is_some());
            let heir = heir.filter(|_| leaving.len() == entry.requirements.len());
            edits
                .extend(heir.and_then(|heir| Some((index, Edit::Restate(heir.remove_entry().0?)))));
            if !changed.is_empty() {
                edits.push((index, Edit::Drop(changed.values().flatten().cloned().collect())));
            }
            for (known, ids) in changed.into_iter().filter_map(|(now, ids)| Some((now?, ids))) {
                added.entry((&entry.scenario, known)).or_default().extend(ids);
            }
        }
        for ((scenario, id), result) in results {
            if result.is_problem() && result.level == Level::Must {
                let (verdict, flaky) = (result.verdict, sometimes_passed(result));
                let known = Known { verdict, reason: result.cause(), flaky };
                added.entry((scenario, known)).or_default().push(id.to_owned());
            }
        }

        if edits.is_empty() && added.is_empty() {
            return Ok(text.to_owned());
        }
        let added = added.into_iter().map(|((scenario, known), requirements)| {
            let Known { verdict, reason, flaky } = known;
            Entry { scenario: scenario.to_owned(), requirements, verdict, reason, flaky }
        });
        let edited = apply(text, &edits, &Vec::from_iter(added)).ok_or("it cannot be edited")?;
        Self::parse(&edited).map(|_| edited)
    }
}

/// What is known of a listed requirement after `result`. Its reason never changes.
fn revised(before: &Known, result: &RequirementResult) -> Option<Known> {
    let flaky = before.flaky || sometimes_passed(result);
    match result.verdict {
        Verdict::Pass if !before.flaky => None,
        verdict if verdict == Verdict::Fail || verdict == before.verdict => {
            Some(Known { verdict, flaky, ..before.clone() })
        }
        _ => Some(before.clone()),
    }
}

fn sometimes_passed(result: &RequirementResult) -> bool {
    result.rate.is_some_and(|rate| rate.passed > 0)
}
