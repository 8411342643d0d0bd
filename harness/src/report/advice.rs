//! Why a kind of failure matters, and what runners do about it.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    /// The fault in a few words, as a comparison's row names it.
    pub title: String,
    pub why: String,
    pub fix: String,
    /// How the ids begin of the findings that it is for, and of the requirements.
    #[serde(default)]
    pub findings: Vec<String>,
    #[serde(default)]
    pub requirements: Vec<String>,
    /// The scenarios that it suits better than their subject's advice does.
    #[serde(default)]
    pub scenarios: Vec<String>,
}

/// All advice, that for the worst faults first.
#[derive(Debug, Deserialize)]
pub struct Guide {
    pub advice: Vec<Advice>,
}

impl Guide {
    pub fn on_requirement(&self, id: &str) -> Option<&Advice> {
        self.closest(id, |advice| &advice.requirements)
    }

    pub fn on_scenario(&self, name: &str) -> Option<&Advice> {
        self.closest(name, |advice| &advice.scenarios)
    }

    pub fn on_finding(&self, id: &str) -> Option<&Advice> {
        self.closest(id, |advice| &advice.findings)
    }

    pub(super) fn rank(&self, title: &str) -> Option<usize> {
        self.advice.iter().position(|advice| advice.title == title)
    }

    fn closest(&self, id: &str, starts: fn(&Advice) -> &Vec<String>) -> Option<&Advice> {
        let all = self.advice.iter().flat_map(|one| starts(one).iter().map(move |it| (it, one)));
        let fitting = all.filter(|(start, _)| id.starts_with(*start));
        fitting.max_by_key(|(start, _)| start.len()).map(|(_, advice)| advice)
    }
}
