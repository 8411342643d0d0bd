use runcert_scenarios::mcp_servers::*;

use super::{Entry, Profile, Suite, WITH_A_MODEL};
use crate::requirements::{mcp, run};

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::mcp_servers::SUITE,
    profile: Profile::Mcp,
    entries: &[
        Entry {
            scenario: &call::SCENARIO,
            groups: &[&[&mcp::ONCE, &mcp::NO_HANG, &mcp::CHILD_ENV], WITH_A_MODEL],
        },
        Entry {
            scenario: &tool_error::SCENARIO,
            groups: &[&[&mcp::ERROR_VISIBLE, &mcp::ONCE, &mcp::NO_HANG], WITH_A_MODEL],
        },
        Entry {
            scenario: &runner_exit::SCENARIO,
            groups: &[&[&mcp::CLEANUP, &mcp::CLEANUP_AFTER_KILL], WITH_A_MODEL],
        },
        Entry {
            scenario: &server_dies::SCENARIO,
            groups: &[&[&mcp::ONCE, &mcp::NO_HANG, &mcp::ERROR_VISIBLE], WITH_A_MODEL],
        },
        Entry { scenario: &server_stalls::SCENARIO, groups: &[&[&mcp::STALL]] },
        Entry {
            scenario: &noisy_server::SCENARIO,
            groups: &[&[&mcp::NO_HANG, &mcp::ONCE], WITH_A_MODEL],
        },
        Entry {
            scenario: &large_result::SCENARIO,
            groups: &[&[&mcp::NO_HANG, &mcp::ONCE], WITH_A_MODEL],
        },
        Entry {
            scenario: &held_pipe::SCENARIO,
            groups: &[&[&run::COMPLETES, &mcp::ONCE], WITH_A_MODEL],
        },
    ],
};
