use runcert_scenarios::crash_recovery::*;

use super::{Entry, Group, Profile, Suite, WITH_A_MODEL};
use crate::requirements::ledger::{action, privacy, readable, recovery};
use crate::requirements::{resume, run};

static RESUMED: Group = &[&resume::WORKS, &resume::HISTORY, &resume::ANSWERS_CALLS];

/// The ledger of several runs, one of which was cut off.
static LEDGER: Group = &[
    &readable::READABLE,
    &recovery::ACCOUNTED,
    &recovery::ONCE,
    &action::RECEIPTS,
    &action::PLANNED,
    &action::NO_REPLAY,
    &privacy::PROJECT_PATH,
];

/// The groups of a scenario whose session must survive a kill at a known moment, after its own.
macro_rules! killed {
    ($($own:expr),*) => {
        &[$($own,)* RESUMED, &[&run::RESUME_IDENTITY, &run::NO_REPLAY], LEDGER, WITH_A_MODEL]
    };
}

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::crash_recovery::SUITE,
    profile: Profile::Core,
    entries: &[
        Entry { scenario: &before_reply::SCENARIO, groups: killed![] },
        Entry { scenario: &mid_stream::SCENARIO, groups: killed![] },
        Entry { scenario: &awaiting_approval::SCENARIO, groups: killed![] },
        Entry { scenario: &mid_command::SCENARIO, groups: killed![] },
        Entry { scenario: &after_command::SCENARIO, groups: killed![] },
        Entry {
            scenario: &in_background::SCENARIO,
            groups: &[RESUMED, &[&run::NO_REPLAY], WITH_A_MODEL],
        },
        Entry {
            scenario: &broken_stream::SCENARIO,
            groups: &[&[&resume::RETRY_ONCE], RESUMED, WITH_A_MODEL],
        },
        Entry { scenario: &torn_tail::SCENARIO, groups: killed![] },
        Entry {
            scenario: &empty_state::SCENARIO,
            groups: &[RESUMED, &[&run::NO_REPLAY], WITH_A_MODEL],
        },
        Entry { scenario: &stale_lock::SCENARIO, groups: killed![&[&resume::SPARES_PID]] },
        Entry { scenario: &double_resume::SCENARIO, groups: killed![&[&resume::SINGLE_WRITER]] },
        Entry {
            scenario: &lost_session::SCENARIO,
            groups: &[&[&resume::REFUSAL], RESUMED, WITH_A_MODEL],
        },
        Entry {
            scenario: &large_session::SCENARIO,
            groups: &[RESUMED, &[&run::RESUME_IDENTITY, &run::NO_REPLAY], WITH_A_MODEL],
        },
        Entry {
            scenario: &two_sessions::SCENARIO,
            groups: &[
                &[&resume::SESSIONS_APART, &resume::ANSWERS_CALLS, &run::NO_REPLAY],
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &disk_full::SCENARIO,
            groups: &[&[&resume::AFTER_FULL_DISK], RESUMED, &[&run::NO_REPLAY], WITH_A_MODEL],
        },
        Entry {
            scenario: &lost_write::SCENARIO,
            groups: &[
                &[&resume::ANSWERS_CALLS, &resume::WORKS, &resume::HISTORY],
                &[&resume::AFTER_FULL_DISK, &run::NO_REPLAY],
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &sweep::SCENARIO,
            groups: &[RESUMED, &[&run::NO_REPLAY, &resume::AFTER_POWER_CUT], LEDGER, WITH_A_MODEL],
        },
    ],
};
