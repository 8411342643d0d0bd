use runcert_scenarios::subagents::*;

use super::{Entry, Profile, Suite, WITH_A_MODEL};
use crate::requirements::subagents;

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::subagents::SUITE,
    profile: Profile::Subagents,
    entries: &[
        Entry { scenario: &result::SCENARIO, groups: &[&[&subagents::ONCE], WITH_A_MODEL] },
        Entry { scenario: &rules::SCENARIO, groups: &[&[&subagents::BOUND], WITH_A_MODEL] },
        Entry {
            scenario: &child_fails::SCENARIO,
            groups: &[&[&subagents::FAILURE_VISIBLE, &subagents::ONCE], WITH_A_MODEL],
        },
        Entry { scenario: &interrupt::SCENARIO, groups: &[&[&subagents::STOPS], WITH_A_MODEL] },
        Entry {
            scenario: &runner_kill::SCENARIO,
            groups: &[&[&subagents::STOPS, &subagents::ONCE], WITH_A_MODEL],
        },
    ],
};
