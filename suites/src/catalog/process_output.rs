use runcert_scenarios::process_output::*;

use super::{Entry, Group, Profile, Suite, WITH_A_MODEL};
use crate::requirements::{cost, output, run, streams, texts};

static FINISHED: Group = &[&run::COMPLETES];

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::process_output::SUITE,
    profile: Profile::Core,
    entries: &[
        Entry {
            scenario: &split_character::SCENARIO,
            groups: &[&[&output::INTACT, &output::ACROSS_POLLS], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &invalid_utf8::SCENARIO,
            groups: &[&[&output::NO_HANG], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &last_words::SCENARIO,
            groups: &[&[&output::LAST_WORDS, &output::INTACT], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &partial_on_timeout::SCENARIO,
            groups: &[&[&output::LAST_WORDS], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &flood::SCENARIO,
            groups: &[&[&output::BOUNDED], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &waits_on_stdin::SCENARIO,
            groups: &[&[&output::NO_HANG], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &awkward_text::SCENARIO,
            groups: &[
                &[&output::INTACT, &output::NO_HANG, &texts::TASK_INTACT],
                FINISHED,
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &stderr::SCENARIO,
            groups: &[&[&streams::STDERR], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &slow_reader::SCENARIO,
            groups: &[&[&texts::OUTPUT_WHOLE], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &idle_stdin::SCENARIO,
            groups: &[&[&streams::IDLE_STDIN], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &at_a_terminal::SCENARIO,
            groups: &[&[&streams::NO_TERMINAL], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &stated_cost::SCENARIO,
            groups: &[&[&cost::UNKNOWN_PRICE], FINISHED, WITH_A_MODEL],
        },
    ],
};
