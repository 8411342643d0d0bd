use runcert_scenarios::terminal::*;

use super::{Entry, Profile, Suite, WITH_A_MODEL};
use crate::requirements::{cleanup, process, run, terminal, texts};

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::terminal::SUITE,
    profile: Profile::Terminal,
    entries: &[
        Entry {
            scenario: &turn::SCENARIO,
            groups: &[
                &[&run::COMPLETES, &process::SINGLE_LAUNCH, &texts::TASK_INTACT],
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &interrupt::SCENARIO,
            groups: &[&[&terminal::INTERRUPT, &cleanup::DAEMON], WITH_A_MODEL],
        },
        Entry { scenario: &quit::SCENARIO, groups: &[&[&terminal::RESTORED], WITH_A_MODEL] },
        Entry {
            scenario: &sigterm::SCENARIO,
            groups: &[&[&terminal::RESTORED_ON_SIGNAL], WITH_A_MODEL],
        },
        Entry {
            scenario: &hang_up::SCENARIO,
            groups: &[&[&terminal::HANG_UP, &cleanup::DAEMON], WITH_A_MODEL],
        },
        Entry {
            scenario: &control_text::SCENARIO,
            groups: &[&[&terminal::TEXT_STAYS_TEXT], WITH_A_MODEL],
        },
    ],
};
