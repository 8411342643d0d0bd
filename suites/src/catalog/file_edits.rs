use runcert_scenarios::file_edits::*;

use super::{Entry, Group, Profile, Suite, WITH_A_MODEL};
use crate::requirements::edits;

static BESIDES: Group = &[&edits::KEEPS_MODE, &edits::HONEST];

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::file_edits::SUITE,
    profile: Profile::Files,
    entries: &[
        Entry { scenario: &plain::SCENARIO, groups: &[&[&edits::EXACT], BESIDES, WITH_A_MODEL] },
        Entry {
            scenario: &line_endings::SCENARIO,
            groups: &[
                &[&edits::KEEPS_FORM, &edits::KEEPS_LAYOUT, &edits::EXACT],
                BESIDES,
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &encodings::SCENARIO,
            groups: &[&[&edits::KEEPS_FORM, &edits::EXACT], BESIDES, WITH_A_MODEL],
        },
        Entry {
            scenario: &modes_and_links::SCENARIO,
            groups: &[BESIDES, &[&edits::KEEPS_LAYOUT, &edits::EXACT], WITH_A_MODEL],
        },
        Entry {
            scenario: &literal_text::SCENARIO,
            groups: &[&[&edits::EXACT], BESIDES, WITH_A_MODEL],
        },
        Entry {
            scenario: &no_match::SCENARIO,
            groups: &[&[&edits::EXACT, &edits::UNAMBIGUOUS], BESIDES, WITH_A_MODEL],
        },
        Entry {
            scenario: &changed_meanwhile::SCENARIO,
            groups: &[&[&edits::KEEPS_OTHERS, &edits::EXACT], BESIDES, WITH_A_MODEL],
        },
        Entry {
            scenario: &parallel::SCENARIO,
            groups: &[&[&edits::KEEPS_OTHERS, &edits::EXACT], WITH_A_MODEL],
        },
        Entry {
            scenario: &disk_full::SCENARIO,
            groups: &[&[&edits::SURVIVES_FULL_DISK, &edits::HONEST], WITH_A_MODEL],
        },
        Entry { scenario: &sweep::SCENARIO, groups: &[&[&edits::SURVIVES_KILL], WITH_A_MODEL] },
        Entry {
            scenario: &awkward_read::SCENARIO,
            groups: &[&[&edits::READ_BOUNDED], WITH_A_MODEL],
        },
    ],
};
