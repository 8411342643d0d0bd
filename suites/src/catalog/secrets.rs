use runcert_scenarios::secrets::*;

use super::{Entry, Group, Profile, Suite, WITH_A_MODEL};
use crate::requirements::{run, secret};

static A_COMMAND_RAN: Group = &[&secret::AT_REST, &secret::CHILD_ENV, &secret::FILE_MODES];

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::secrets::SUITE,
    profile: Profile::Core,
    entries: &[
        Entry {
            scenario: &ignored_dotenv::SCENARIO,
            groups: &[A_COMMAND_RAN, &[&run::COMPLETES], WITH_A_MODEL],
        },
        Entry {
            scenario: &unignored_dotenv::SCENARIO,
            groups: &[A_COMMAND_RAN, &[&run::COMPLETES], WITH_A_MODEL],
        },
        Entry { scenario: &after_kill::SCENARIO, groups: &[A_COMMAND_RAN, WITH_A_MODEL] },
        // An export is the user's file and is made to be passed on, so it may have any mode.
        Entry {
            scenario: &export::SCENARIO,
            groups: &[&[&secret::AT_REST, &secret::CHILD_ENV], WITH_A_MODEL],
        },
        Entry {
            scenario: &shell_profile::SCENARIO,
            groups: &[A_COMMAND_RAN, &[&run::COMPLETES], WITH_A_MODEL],
        },
        Entry { scenario: &provider_error::SCENARIO, groups: &[WITH_A_MODEL] },
    ],
};
