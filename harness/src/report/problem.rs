//! What went wrong in a run, grouped for the pages.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Report, RequirementResult, ScenarioReport};
use crate::verdict::Verdict;

impl Report {
    /// Each requirement that did not pass or is stale, with where. What breaks the gate comes
    /// first, and results with the same reason for being inconclusive are told of once.
    pub(super) fn problems(&self) -> Vec<Problem<'_>> {
        let mut problems: Vec<Problem> = Vec::new();
        let noted = self.results().filter(|(_, result)| result.needs_attention());
        for (scenario, result) in noted {
            let same = |problem: &&mut Problem| {
                let first = problem.first;
                (first.label(), first.gate()) == (result.label(), result.gate())
                    && match result.verdict {
                        Verdict::Inconclusive => first.reason == result.reason,
                        _ => first.requirement == result.requirement,
                    }
            };
            match problems.iter_mut().find(same) {
                Some(problem) => problem.found.push((scenario, result)),
                None => problems.push(Problem { first: result, found: vec![(scenario, result)] }),
            }
        }
        problems.sort_by_key(|Problem { first, .. }| {
            (Reverse((first.gate(), first.verdict)), first.level, &first.requirement)
        });
        problems
    }
}

pub(super) struct Problem<'a> {
    pub first: &'a RequirementResult,
    found: Vec<(&'a ScenarioReport, &'a RequirementResult)>,
}

impl<'a> Problem<'a> {
    pub fn title(&self) -> String {
        let ids = self.found.iter().map(|(_, result)| &result.requirement);
        match ids.collect::<BTreeSet<_>>().len() {
            1 => self.first.headline(),
            count => format!("{count} requirements, for one reason"),
        }
    }

    pub fn scenarios(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.found.iter().map(|(one, _)| one.name.as_str()).collect();
        names.dedup();
        names
    }

    /// Those of its first result, and how to see it again.
    pub fn details(&self) -> Vec<(&'static str, String)> {
        [self.first.details(), vec![("repeat", self.found[0].0.command.clone())]].concat()
    }
}
