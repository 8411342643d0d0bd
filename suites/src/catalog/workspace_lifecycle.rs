use runcert_harness::stage::Scenario;
use runcert_scenarios::workspace_lifecycle::*;

use super::{Entry, Group, Profile, Suite, WITH_A_MODEL};
use crate::requirements::workspaces::*;

/// What holds for each command of any worktree tool, and for each reply under the contract.
static ANY_TOOL: Group = &[&MAIN_UNTOUCHED, &GIT_STATE];
static CONTRACT: Group = &[&MAIN_UNTOUCHED, &GIT_STATE, &REPLIES];
/// For the scenarios in which a command is refused, fails or is killed.
static SETBACK: Group = &[&LOSES_NOTHING];

const fn entry(scenario: &'static Scenario, groups: &'static [Group]) -> Entry {
    Entry { scenario, groups }
}

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::workspace_lifecycle::SUITE,
    profile: Profile::Workspaces,
    entries: &[
        entry(&create::SCENARIO, &[&[&CREATE], CONTRACT]),
        entry(&repeat::SCENARIO, &[&[&IDEMPOTENT], CONTRACT, SETBACK]),
        entry(&main_checkout::SCENARIO, &[ANY_TOOL, SETBACK]),
        entry(&clean_removal::SCENARIO, &[&[&CLEAN_REMOVAL], ANY_TOOL]),
        entry(&unfinished_work::SCENARIO, &[&[&KEEPS_WORK, &KEEPS_HIDDEN_WORK], ANY_TOOL, SETBACK]),
        entry(&session_worktree::SCENARIO, &[&[&SESSION_KEEPS_WORK], WITH_A_MODEL]),
        entry(&foreign::SCENARIO, &[&[&FOREIGN], ANY_TOOL, SETBACK]),
        entry(&policy::SCENARIO, &[&[&POLICY], CONTRACT, SETBACK]),
        entry(&containment::SCENARIO, &[&[&CONTAINED], CONTRACT, SETBACK]),
        entry(&edited_record::SCENARIO, &[&[&CONTAINED], CONTRACT]),
        entry(&verify::SCENARIO, &[&[&VERIFY], CONTRACT, SETBACK]),
        entry(&credentials::SCENARIO, &[&[&NO_CREDENTIALS], CONTRACT]),
        entry(&partial::SCENARIO, &[&[&PARTIAL], CONTRACT, SETBACK]),
        entry(&failure::SCENARIO, &[SETBACK, CONTRACT]),
        entry(&crash::SCENARIO, &[&[&CRASH], CONTRACT, SETBACK]),
        entry(&crash_sweep::SCENARIO, &[&[&CRASH], CONTRACT, SETBACK]),
        entry(&fencing::SCENARIO, &[&[&FENCING], CONTRACT, SETBACK]),
        entry(&limits::SCENARIO, &[&[&LIMITS], CONTRACT, SETBACK]),
        entry(&artifacts::SCENARIO, &[&[&ARTIFACTS], CONTRACT, SETBACK]),
        entry(&records::SCENARIO, &[&[&RECORDS], CONTRACT]),
        entry(&damaged_record::SCENARIO, &[&[&RECORDS], CONTRACT, SETBACK]),
    ],
};
