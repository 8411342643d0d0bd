use runcert_scenarios::retained_run::*;

use super::{Entry, Group, Profile, Suite};
use crate::requirements::retained::admission::{ORDER, SANITIZED};
use crate::requirements::retained::identity::{CONTINUATION, IDENTITY};
use crate::requirements::retained::replay::{RECOVER, REPLAY};
use crate::requirements::retained::{batch, events, interactive, operations};

static REPLAYED: Group = &[&ORDER, &REPLAY];
static ON_A_PTY: Group = &[&interactive::ADMISSION];

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::retained_run::SUITE,
    profile: Profile::Retained,
    entries: &[
        Entry {
            scenario: &admission::SCENARIO,
            groups: &[&[&ORDER, &SANITIZED, &IDENTITY], ON_A_PTY],
        },
        Entry { scenario: &write_failure::SCENARIO, groups: &[REPLAYED, ON_A_PTY] },
        Entry { scenario: &kill::HEADLESS, groups: &[REPLAYED, &[&RECOVER]] },
        Entry { scenario: &kill::INTERACTIVE, groups: &[ON_A_PTY] },
        Entry {
            scenario: &crash_sweep::SCENARIO,
            groups: &[REPLAYED, &[&RECOVER, &operations::CANCEL_IDEMPOTENT], ON_A_PTY],
        },
        Entry { scenario: &lost_reply::SCENARIO, groups: &[REPLAYED, ON_A_PTY] },
        Entry { scenario: &changed_material::SCENARIO, groups: &[REPLAYED] },
        Entry { scenario: &recovery::SCENARIO, groups: &[&[&RECOVER], ON_A_PTY] },
        Entry { scenario: &event_replay::SCENARIO, groups: &[&[&events::REPLAY]] },
        Entry {
            scenario: &event_progress::SCENARIO,
            groups: &[&[&events::PROGRESS, &events::REPLAY]],
        },
        Entry { scenario: &cancel_repeat::SCENARIO, groups: &[&[&operations::CANCEL_IDEMPOTENT]] },
        Entry { scenario: &cancel_outcomes::SCENARIO, groups: &[&[&operations::CANCEL_HONEST]] },
        Entry { scenario: &question::SCENARIO, groups: &[&[&operations::INTERACTION]] },
        Entry { scenario: &continuation::SCENARIO, groups: &[&[&CONTINUATION, &ORDER]] },
        Entry { scenario: &terminal::SCENARIO, groups: &[&[&interactive::SAME_PROCESS]] },
        Entry { scenario: &look_alike::SCENARIO, groups: &[&[&interactive::SAME_PROCESS]] },
        Entry { scenario: &no_terminal::SCENARIO, groups: &[&[&interactive::UNAVAILABLE]] },
        Entry { scenario: &teardown::SCENARIO, groups: &[&[&batch::TEARDOWN]] },
        Entry { scenario: &cost::SCENARIO, groups: &[&[&batch::COST]] },
        Entry { scenario: &journal::SCENARIO, groups: &[&[&batch::JOURNAL, &batch::TEARDOWN]] },
    ],
};
