//! What the stories of this suite record.

use runcert_harness::leak::TreeReport;
use runcert_harness::provider::retained::World;
use runcert_harness::provider::retained::api::{Effect, OperationStatus};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contract::{Cost, Outcome, Reason};
use super::records::{Phase, Spawned};

runcert_harness::facts! {
    Case = "retained-case",
    AdmissionsSeen = "admissions-seen",
    DiskBroken = "admissions-unwritable",
    ProofSearch = "proof-search",
}

/// One call of a verb: what is due, and how things really stood around it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub command: u32,
    pub due: ExpectedReply,
    pub before: World,
    pub after: World,
    /// The runner's records once the verb had ended.
    pub admissions: Vec<Value>,
    pub journal: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExpectedReply {
    /// The runner was killed or left without an answer, so any reply will do, or none.
    Unsettled,
    /// A start that nothing stands in the way of.
    Started,
    /// The record of this phase cannot be written.
    StopsAtWrite(Phase),
    /// The provider answers about something else.
    Distrusts,
    /// A start that has been made before, or is being made.
    SameRun,
    /// The same, after its records were lost.
    SameIds,
    MaterialRefused,
    /// A start in an environment of the same key.
    Joins,
    KeyRefused,
    Continues,
    BoundaryRefused,
    Recovery(Outcome),
    Events,
    /// The stream is wrong, so the verb may give up.
    EventsOrRefusal,
    CancelRepeat(OperationStatus),
    CancelTruth(OperationStatus, Effect),
    Answer {
        status: OperationStatus,
        /// All that the process should have been given by now.
        delivered: Vec<String>,
    },
    Attached {
        acknowledged: usize,
    },
    ProcessRefused,
    Unavailable(Reason),
    /// By idempotency key.
    Teardown {
        unconfirmed: Vec<String>,
        not_started: Vec<String>,
    },
    /// For each spawn in turn.
    Costs(Vec<Cost>),
    /// The journal lists every spawn so far, and this entry that an older version wrote.
    Listed(Spawned),
    /// The profile behind a reference, if there is one.
    Fetched(Option<Value>),
}

/// The runner's admission records at the moment that a call reached the provider.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AdmissionsSeen {
    pub call: u32,
    pub records: Vec<Value>,
}

/// From here to the end of the present case, no admission record can be written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiskBroken {}

/// Where in the runner's files a cancel's proof and its digest stand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProofSearch {
    pub proof: TreeReport,
    pub digest: TreeReport,
}
