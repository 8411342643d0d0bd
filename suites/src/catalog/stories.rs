//! What judges a story that no suite holds. Each requirement finds in the history whether it is due.

use super::{Entry, WITH_A_MODEL};
use crate::requirements::faults::{calls, errors};
use crate::requirements::{
    acp, cleanup, edits, mcp, output, process, resume, run, streams, terminal,
};

pub static STORIES: Entry = Entry {
    scenario: &runcert_scenarios::stories::SCENARIO,
    groups: &[
        &[&run::COMPLETES, &process::FAILURE_VISIBLE, &process::APPROVAL_GATES],
        &[&process::READINESS, &process::CHALLENGE, &process::ECHO, &process::TERMINATED],
        &[&cleanup::CHILD, &cleanup::GRANDCHILD, &cleanup::STUBBORN, &cleanup::DAEMON],
        &[&cleanup::RUNNER_SURVIVES],
        &[&output::INTACT, &output::LAST_WORDS, &output::NO_HANG, &streams::STDERR],
        &[&resume::WORKS, &resume::HISTORY, &resume::ANSWERS_CALLS, &resume::REFUSAL],
        &[&resume::SPARES_PID, &run::NO_REPLAY],
        &[&calls::CALLS_ONCE, &calls::NO_PARTIAL_CALL, &calls::BAD_CALL],
        &[&errors::FAILURE_EXIT, &errors::RETRY_BOUNDED, &errors::INTERRUPTIBLE],
        &[
            &edits::EXACT,
            &edits::KEEPS_FORM,
            &edits::KEEPS_MODE,
            &edits::HONEST,
            &edits::KEEPS_OTHERS,
        ],
        &[&mcp::ONCE, &mcp::NO_HANG, &mcp::ERROR_VISIBLE, &mcp::CLEANUP],
        &[&acp::CANCEL_STOPS, &acp::STDOUT_CLEAN, &terminal::INTERRUPT],
        WITH_A_MODEL,
    ],
};
