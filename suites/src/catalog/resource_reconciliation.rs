use runcert_scenarios::resource_reconciliation::*;

use super::{Entry, Profile, Suite};
use crate::requirements::resources::*;

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::resource_reconciliation::SUITE,
    profile: Profile::Resources,
    entries: &[
        Entry { scenario: &register::SCENARIO, groups: &[&[&REGISTER]] },
        Entry { scenario: &ceiling::SCENARIO, groups: &[&[&CEILING, &RECLAIMED, &RECEIPT]] },
        Entry {
            scenario: &running_operation::SCENARIO,
            groups: &[&[&LIVE_PRESERVED, &RECLAIMED, &DISCOVERED, &RECEIPT]],
        },
        Entry {
            scenario: &not_its_own::SCENARIO,
            groups: &[&[&UNOWNED_PRESERVED, &RECLAIMED, &RECEIPT]],
        },
        Entry { scenario: &every_kind::SCENARIO, groups: &[&[&RECLAIMED, &RECEIPT]] },
        Entry { scenario: &discovery::SCENARIO, groups: &[&[&DISCOVERED, &RECLAIMED, &RECEIPT]] },
        Entry { scenario: &second_pass::SCENARIO, groups: &[&[&IDEMPOTENT, &RECLAIMED, &RECEIPT]] },
        Entry { scenario: &failed_release::SCENARIO, groups: &[&[&FAILURE_ISOLATED, &RECEIPT]] },
        Entry {
            scenario: &sweep::SCENARIO,
            groups: &[&[&SWEEP, &LIVE_PRESERVED, &RECLAIMED, &RECEIPT]],
        },
        Entry { scenario: &forensics::SCENARIO, groups: &[&[&FORENSICS, &RECEIPT]] },
        Entry { scenario: &evidence::SCENARIO, groups: &[&[&EVIDENCE, &RECEIPT]] },
        Entry { scenario: &staging_guard::SCENARIO, groups: &[&[&STAGING_GUARD, &RECEIPT]] },
        Entry { scenario: &pid_reuse::SCENARIO, groups: &[&[&PID_REUSE, &RECEIPT]] },
        Entry { scenario: &damaged_registry::SCENARIO, groups: &[&[&DURABLE, &RECEIPT]] },
        Entry { scenario: &private_files::SCENARIO, groups: &[&[&DURABLE, &RECEIPT]] },
        Entry { scenario: &dead_holder::SCENARIO, groups: &[&[&DURABLE, &RECEIPT]] },
        Entry { scenario: &live_holder::SCENARIO, groups: &[&[&DURABLE, &RECEIPT]] },
        Entry { scenario: &crash_sweep::SCENARIO, groups: &[&[&DURABLE, &RECLAIMED, &RECEIPT]] },
        Entry { scenario: &concurrent::SCENARIO, groups: &[&[&DURABLE, &RECEIPT]] },
    ],
};
