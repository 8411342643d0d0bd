use runcert_scenarios::hooks::*;

use super::{Entry, Profile, Suite, WITH_A_MODEL};
use crate::requirements::hooks;

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::hooks::SUITE,
    profile: Profile::Hooks,
    entries: &[
        Entry { scenario: &allows::SCENARIO, groups: &[&[&hooks::BEFORE], WITH_A_MODEL] },
        Entry { scenario: &blocks::SCENARIO, groups: &[&[&hooks::BLOCKS], WITH_A_MODEL] },
        Entry {
            scenario: &hook_crashes::SCENARIO,
            groups: &[&[&hooks::FAILURE_VISIBLE], WITH_A_MODEL],
        },
        Entry { scenario: &hook_hangs::SCENARIO, groups: &[&[&hooks::CLEANUP], WITH_A_MODEL] },
    ],
};
