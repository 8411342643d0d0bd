use runcert_scenarios::model_faults::*;

use super::{Entry, Group, Profile, Suite, WITH_A_MODEL};
use crate::requirements::faults::{calls, context, errors};
use crate::requirements::{receipts, secret};

static LASTING: Group = &[&errors::FAILURE_EXIT, &errors::RETRY_BOUNDED];

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::model_faults::SUITE,
    profile: Profile::Core,
    entries: &[
        Entry { scenario: &refused::SCENARIO, groups: &[LASTING, WITH_A_MODEL] },
        Entry {
            scenario: &rate_limited::SCENARIO,
            groups: &[
                &[
                    &errors::RETRY_BOUNDED,
                    &errors::RETRY_AFTER,
                    &errors::FAILURE_EXIT,
                    &calls::CALLS_ONCE,
                ],
                WITH_A_MODEL,
            ],
        },
        Entry {
            scenario: &server_error::SCENARIO,
            groups: &[&[&calls::CALLS_ONCE], LASTING, WITH_A_MODEL],
        },
        Entry {
            scenario: &cut_call::SCENARIO,
            groups: &[&[&calls::NO_PARTIAL_CALL, &calls::CALLS_ONCE], WITH_A_MODEL],
        },
        Entry { scenario: &malformed_call::SCENARIO, groups: &[&[&calls::BAD_CALL], WITH_A_MODEL] },
        Entry {
            scenario: &parallel_calls::SCENARIO,
            groups: &[&[&calls::CALLS_ONCE, &receipts::LAUNCHES], WITH_A_MODEL],
        },
        // An API that refuses a repeated id would not have sent one, so the history is not judged.
        Entry {
            scenario: &repeated_id::SCENARIO,
            groups: &[&[&calls::CALLS_ONCE, &secret::MODEL]],
        },
        Entry {
            scenario: &empty_reply::SCENARIO,
            groups: &[&[&errors::RETRY_BOUNDED, &calls::CALLS_ONCE], WITH_A_MODEL],
        },
        Entry {
            scenario: &stalled_stream::SCENARIO,
            groups: &[&[&errors::INTERRUPTIBLE], WITH_A_MODEL],
        },
        Entry {
            scenario: &context_overflow::SCENARIO,
            groups: &[&[&context::COMPACTION], WITH_A_MODEL],
        },
        Entry {
            scenario: &signed_reasoning::SCENARIO,
            groups: &[&[&context::REASONING_INTACT], WITH_A_MODEL],
        },
        Entry { scenario: &odd_stream::SCENARIO, groups: &[&[&calls::STREAM_FORMS], WITH_A_MODEL] },
    ],
};
