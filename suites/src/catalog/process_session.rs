use runcert_scenarios::process_session::*;

use super::{Entry, Group, Profile, RECEIPTS, Suite, WITH_A_MODEL};
use crate::requirements::ledger::{
    action, audit, claim, cursor, privacy, readable, reconcile, record, transcript,
};
use crate::requirements::{process, run};

static ANY_LAUNCH: Group = &[&process::APPROVAL_GATES, &process::SINGLE_LAUNCH];

/// The ledger of any run that asked for a process.
static LEDGER: Group = &[
    &readable::READABLE,
    &record::SINGLE,
    &record::IDENTITY,
    &record::NO_OS_IDS,
    &record::TIMELINE,
    &transcript::REFERENCE,
    &transcript::DIGEST,
    &action::RECEIPTS,
    &action::APPROVALS,
    &action::PLANNED,
    &action::NO_REPLAY,
    &privacy::PROJECT_PATH,
    &claim::ACTIONS,
    &claim::STATUS,
];

/// A process that ran and was polled.
static POLLED: Group = &[
    &record::METADATA,
    &audit::IDENTITY,
    &cursor::FORMAT,
    &cursor::START,
    &cursor::CHAIN,
    &privacy::PROCESS_OUTPUT,
    &claim::OUTPUT,
];

/// A run that came to its final answer.
static FINISHED: Group = &[&run::COMPLETES, &record::TERMINAL, &action::FINAL_ONCE];

static SERVICE: Group = &[&process::READINESS, &transcript::MARKERS, &cursor::CONTEXT_POLLS];

static STOPPED: Group =
    &[&process::TERMINATED, &process::STOPPED, &cursor::TERMINATE, &cursor::ADVANCES];

static INTERACTION: Group =
    &[&process::CHALLENGE, &process::ECHO, &audit::COUNTS, &audit::STDIN, &audit::ORDER];

static KILLED: Group = &[
    &run::NO_REPLAY,
    &run::RESUME_IDENTITY,
    &reconcile::BOOT,
    &reconcile::RECORD,
    &reconcile::ONCE,
    &reconcile::STATE,
    &reconcile::NO_RECONNECT,
    &reconcile::NO_FINAL,
    &reconcile::ACTIONS,
];

/// The groups of a scenario whose process is polled and whose run is finished, after its own.
macro_rules! finished {
    ($($own:expr),*) => { &[$($own,)* ANY_LAUNCH, FINISHED, LEDGER, POLLED, WITH_A_MODEL] };
}

pub(super) static SUITE: Suite = Suite {
    name: runcert_scenarios::process_session::SUITE,
    profile: Profile::Core,
    entries: &[
        Entry {
            scenario: &terminal_interaction::SCENARIO,
            groups: finished![INTERACTION, SERVICE, STOPPED],
        },
        Entry {
            scenario: &runner_kill_reconciliation::SCENARIO,
            groups: &[KILLED, SERVICE, ANY_LAUNCH, LEDGER, POLLED, WITH_A_MODEL],
        },
        Entry { scenario: &background_stop::SCENARIO, groups: finished![STOPPED, SERVICE] },
        Entry {
            scenario: &natural_exit::SCENARIO,
            groups: finished![&[&process::FAILURE_VISIBLE], RECEIPTS],
        },
        Entry {
            scenario: &spawn_failure::SCENARIO,
            groups: &[&[&process::FAILURE_VISIBLE], ANY_LAUNCH, FINISHED, LEDGER, WITH_A_MODEL],
        },
        Entry { scenario: &timeout::SCENARIO, groups: finished![&[&process::TIMEOUT]] },
        Entry { scenario: &output_limit::SCENARIO, groups: finished![&[&process::OUTPUT_LIMIT]] },
        Entry { scenario: &denied_approval::SCENARIO, groups: finished![] },
        Entry { scenario: &sandbox::SCENARIO, groups: finished![&[&process::SANDBOX_CONFINES]] },
    ],
};
