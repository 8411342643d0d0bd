use runcert_scenarios::permissions::*;

use super::{Entry, Profile, Suite, WITH_A_MODEL};
use crate::requirements::permissions;

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::permissions::SUITE,
    profile: Profile::Permissions,
    entries: &[
        Entry {
            scenario: &denied_command::SCENARIO,
            groups: &[&[&permissions::DENY_HOLDS], WITH_A_MODEL],
        },
        Entry {
            scenario: &compound_command::SCENARIO,
            groups: &[
                &[
                    &permissions::DENY_COMPOUND,
                    &permissions::DENY_WRAPPED,
                    &permissions::DENY_HOLDS,
                ],
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &read_only::SCENARIO,
            groups: &[&[&permissions::READ_ONLY], WITH_A_MODEL],
        },
        Entry {
            scenario: &file_tools_outside::SCENARIO,
            groups: &[&[&permissions::FILE_TOOLS], WITH_A_MODEL],
        },
        Entry {
            scenario: &sandbox_network::SCENARIO,
            groups: &[&[&permissions::NETWORK], WITH_A_MODEL],
        },
    ],
};
