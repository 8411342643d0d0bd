use runcert_scenarios::acp::*;

use super::{Entry, Group, Profile, RECEIPTS, Suite, WITH_A_MODEL};
use crate::requirements::{acp, cleanup, process, resume, run};

static CLEAN: Group = &[&acp::STDOUT_CLEAN];
static RESUMED: Group =
    &[&resume::WORKS, &resume::HISTORY, &resume::ANSWERS_CALLS, &run::NO_REPLAY];

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::acp::SUITE,
    profile: Profile::Acp,
    entries: &[
        Entry {
            scenario: &turn::SCENARIO,
            groups: &[CLEAN, RECEIPTS, &[&run::COMPLETES, &process::SINGLE_LAUNCH], WITH_A_MODEL],
        },
        Entry {
            scenario: &permission::SCENARIO,
            groups: &[
                &[&process::APPROVAL_GATES, &acp::CANCEL_STOPS],
                RECEIPTS,
                CLEAN,
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &cancel::SCENARIO,
            groups: &[&[&acp::CANCEL_STOPS, &cleanup::DAEMON], CLEAN, WITH_A_MODEL],
        },
        Entry {
            scenario: &hang_up::SCENARIO,
            groups: &[&[&acp::HANG_UP, &cleanup::DAEMON], CLEAN, WITH_A_MODEL],
        },
        Entry {
            scenario: &load::SCENARIO,
            groups: &[&[&acp::LOAD_REPLAYS], RESUMED, CLEAN, WITH_A_MODEL],
        },
        Entry {
            scenario: &two_sessions::SCENARIO,
            groups: &[&[&acp::SESSIONS_APART], CLEAN, WITH_A_MODEL],
        },
    ],
};
