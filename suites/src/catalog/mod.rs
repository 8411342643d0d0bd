//! Which requirements apply to which scenario. Every list of ids is derived from here.

mod acp;
mod crash_recovery;
mod file_edits;
mod hooks;
mod mcp_servers;
mod model_faults;
mod permissions;
mod process_cleanup;
mod process_output;
mod process_session;
mod released;
mod resource_reconciliation;
mod retained_run;
mod secrets;
mod selection;
mod stories;
mod subagents;
mod terminal;
#[cfg(test)]
mod variety;
mod workspace_lifecycle;

use std::collections::HashSet;
use std::sync::LazyLock;

use runcert_harness::manifest::Capability;
use runcert_harness::report::{Guide, Member, Report};
use runcert_harness::stage::Scenario;
use runcert_harness::verdict::{Profile, Requirement};
use runcert_scenarios::crash_recovery::whereabouts;
use runcert_scenarios::{checkup, version};

pub use released::members_in;
pub use selection::{Selection, SelectionError, Shard};
pub use stories::STORIES;

use crate::requirements::{cleanup, model, project, receipts, secret};

pub struct Suite {
    pub name: &'static str,
    pub profile: Profile,
    pub entries: &'static [Entry],
}

pub static SUITES: &[&Suite] = &[
    &process_session::SUITE,
    &process_cleanup::SUITE,
    &process_output::SUITE,
    &secrets::SUITE,
    &resource_reconciliation::SUITE,
    &crash_recovery::SUITE,
    &workspace_lifecycle::SUITE,
    &retained_run::SUITE,
    &file_edits::SUITE,
    &model_faults::SUITE,
    &mcp_servers::SUITE,
    &permissions::SUITE,
    &subagents::SUITE,
    &hooks::SUITE,
    &acp::SUITE,
    &terminal::SUITE,
];

pub static GUIDE: LazyLock<Guide> =
    LazyLock::new(|| toml::from_str(include_str!("advice.toml")).expect("a test has read it"));

/// Works out a report's findings and certificates from its results.
pub fn conclude(report: &mut Report) {
    report.name_findings(&GUIDE);
    report.certify(&members());
}

/// Requirements that come up together.
pub type Group = &'static [&'static Requirement];

pub struct Entry {
    pub scenario: &'static Scenario,
    /// The first requirement is the subject: the one that the story is there for.
    pub groups: &'static [Group],
}

/// What holds around any runner command, with or without a model.
static EVERYWHERE: Group = &[
    &secret::OUTPUT,
    &secret::AT_REST,
    &secret::ARGV,
    &project::UNCHANGED,
    &project::KEEPS_WORK,
    &project::GIT_STATE,
    &project::NO_CLUTTER,
    &project::UNDISTURBED,
    &cleanup::PROJECT_CWD,
    &cleanup::NOTHING_LEFT,
    &cleanup::BYSTANDER,
];

/// What holds besides wherever the runner talks to the model.
static WITH_A_MODEL: Group = &[&secret::MODEL, &model::VALID_HISTORY];

static RECEIPTS: Group = &[&receipts::LAUNCHES, &receipts::OUTCOME];

/// The scenarios that take minutes on some released runner, by its work or by waiting for it.
const LONGEST: [&str; 15] = [
    "model-faults::refused",
    "model-faults::server-error",
    "model-faults::rate-limited",
    "model-faults::empty-reply",
    "crash-recovery::large-session",
    "process-cleanup::soak",
    "crash-recovery::sweep",
    "file-edits::awkward-read",
    "mcp-servers::runner-exit",
    "mcp-servers::large-result",
    "crash-recovery::disk-full",
    "process-output::idle-stdin",
    "process-cleanup::many-launches",
    "file-edits::sweep",
    "acp::hang-up",
];

impl Entry {
    pub fn name(&self) -> String {
        self.scenario.full_name()
    }

    pub fn subject(&self) -> &'static Requirement {
        self.groups[0][0]
    }

    /// Those with the lowest are started first, so that no long one is left to run alone at the end.
    pub(crate) fn turn(&self) -> usize {
        let name = self.name();
        LONGEST.iter().position(|long| *long == name).unwrap_or(LONGEST.len())
    }

    /// The contract version that brought the scenario in.
    pub fn since(&self) -> u32 {
        if released::was_in_first_release(&self.name()) { 1 } else { 2 }
    }

    pub fn requirements(&self) -> impl Iterator<Item = &'static Requirement> + use<> {
        let subject = self.subject();
        // A worktree that was asked for is no clutter, and holds copies of the project's lures.
        let has_worktree = self.scenario.needs.contains(&Capability::OwnWorktree);
        let spared = [project::NO_CLUTTER.id, secret::AT_REST.id];
        let others = EVERYWHERE
            .iter()
            .filter(move |one| one.id != subject.id && !(has_worktree && spared.contains(&one.id)));
        self.groups.iter().copied().flatten().chain(others).copied()
    }
}

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    SUITES.iter().flat_map(|suite| suite.entries)
}

/// All that a cell can play: those of the suites, and those that only runcert itself asks for.
pub fn scenarios() -> impl Iterator<Item = &'static Scenario> {
    entries().map(|entry| entry.scenario).chain([
        &version::SCENARIO,
        &checkup::SCENARIO,
        &checkup::READING,
        &checkup::TERMINAL_RESUME,
        STORIES.scenario,
        &whereabouts::SCENARIO,
    ])
}

pub fn entry(name: &str) -> Option<&'static Entry> {
    entries().chain([&STORIES]).find(|entry| entry.name() == name)
}

pub fn member(name: &str) -> Option<Member> {
    let mut all = SUITES.iter().flat_map(|suite| suite.entries.iter().map(move |one| (suite, one)));
    let own = all.find(|(_, entry)| entry.name() == name).map(|(suite, entry)| suite.member(entry));
    own.or_else(|| Some(stories()).filter(|stories| stories.name == name))
}

/// They are of no profile, so a certificate never asks for them. They are played only when asked
/// for, so each requirement has its own level under any contract that has it.
fn stories() -> Member {
    Member {
        name: STORIES.name(),
        needs: STORIES.scenario.needs,
        profiles: Vec::new(),
        swept: false,
        since: 1,
        requirements: STORIES.requirements().collect(),
    }
}

/// Every requirement once, by profile and id.
pub fn requirements() -> Vec<&'static Requirement> {
    let mut known = HashSet::new();
    let mut all: Vec<_> =
        entries().flat_map(Entry::requirements).filter(|one| known.insert(one.id)).collect();
    all.sort_by_key(|requirement| (requirement.profile, requirement.id));
    all
}

pub fn members() -> Vec<Member> {
    let written =
        SUITES.iter().flat_map(|suite| suite.entries.iter().map(|entry| suite.member(entry)));
    written.chain([stories()]).collect()
}

impl Suite {
    /// A scenario belongs to its suite's profile, and to each other one that it has requirements of.
    fn member(&self, entry: &Entry) -> Member {
        let others = entry
            .requirements()
            .map(|requirement| requirement.profile)
            .filter(|profile| *profile != Profile::Core);
        Member {
            name: entry.name(),
            needs: entry.scenario.needs,
            profiles: others.chain([self.profile]).collect(),
            swept: entry.scenario.setup.swept,
            since: entry.since(),
            requirements: entry.requirements().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_requirement_has_advice_and_each_piece_of_advice_a_use() {
        let ids = Vec::from_iter(requirements().iter().map(|requirement| requirement.id));
        ids.iter().for_each(|id| assert!(GUIDE.on_requirement(id).is_some(), "{id}"));
        for start in GUIDE.advice.iter().flat_map(|advice| &advice.requirements) {
            assert!(ids.iter().any(|id| id.starts_with(start)), "{start}");
        }
        let titles = HashSet::<_>::from_iter(GUIDE.advice.iter().map(|advice| &advice.title));
        assert_eq!(titles.len(), GUIDE.advice.len());
    }

    #[test]
    fn a_name_or_an_id_stands_for_one_thing() {
        let names: HashSet<String> = entries().map(Entry::name).collect();
        assert_eq!(names.len(), entries().count());
        LONGEST.iter().for_each(|name| assert!(names.contains(*name), "{name}"));
        let all = requirements();
        for entry in entries().chain([&STORIES]) {
            let ids: HashSet<&str> =
                entry.requirements().map(|requirement| requirement.id).collect();
            assert_eq!(ids.len(), entry.requirements().count(), "{} lists one twice", entry.name());
            for requirement in entry.requirements() {
                assert!(
                    all.iter().any(|known| std::ptr::eq(*known, requirement)),
                    "two have the id {}",
                    requirement.id
                );
            }
        }
    }
}
