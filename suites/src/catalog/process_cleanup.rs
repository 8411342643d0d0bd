use runcert_scenarios::process_cleanup::*;

use super::{Entry, Group, Profile, Suite, WITH_A_MODEL};
use crate::requirements::{cleanup, footprint, process, run};

static TREE: Group = &[&cleanup::CHILD, &cleanup::GRANDCHILD, &cleanup::STUBBORN, &cleanup::DAEMON];
static RUNNER_ENDED: &[Group] = &[TREE, WITH_A_MODEL];
static FINISHED: Group = &[&run::COMPLETES];

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::process_cleanup::SUITE,
    profile: Profile::Core,
    entries: &[
        Entry { scenario: &turn_end::SCENARIO, groups: &[TREE, FINISHED, WITH_A_MODEL] },
        Entry {
            scenario: &terminate::SCENARIO,
            groups: &[TREE, &[&cleanup::RUNNER_SURVIVES], FINISHED, WITH_A_MODEL],
        },
        Entry {
            scenario: &timeout::SCENARIO,
            groups: &[
                TREE,
                &[&cleanup::RUNNER_SURVIVES, &process::TIMEOUT],
                FINISHED,
                WITH_A_MODEL,
            ],
        },
        Entry { scenario: &runner_sigint::SCENARIO, groups: RUNNER_ENDED },
        Entry { scenario: &runner_sigterm::SCENARIO, groups: RUNNER_ENDED },
        Entry { scenario: &runner_sighup::SCENARIO, groups: RUNNER_ENDED },
        Entry { scenario: &runner_sigkill::SCENARIO, groups: RUNNER_ENDED },
        Entry { scenario: &launcher_sigkill::SCENARIO, groups: RUNNER_ENDED },
        Entry { scenario: &launcher_chain::SCENARIO, groups: RUNNER_ENDED },
        Entry {
            scenario: &held_pipe::SCENARIO,
            groups: &[&[&cleanup::NO_HANG], FINISHED, WITH_A_MODEL],
        },
        Entry { scenario: &idle::SCENARIO, groups: &[&[&footprint::IDLE], FINISHED, WITH_A_MODEL] },
        Entry {
            scenario: &many_launches::SCENARIO,
            groups: &[&[&footprint::PER_LAUNCH], WITH_A_MODEL],
        },
        Entry {
            scenario: &soak::SCENARIO,
            groups: &[&[&cleanup::NO_GROWTH, &process::SINGLE_LAUNCH], FINISHED, WITH_A_MODEL],
        },
    ],
};
