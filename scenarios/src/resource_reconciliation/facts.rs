//! What the resource scenarios expect, and what they saw of the real things.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use runcert_harness::manifest::ResourceKind;
use serde::{Deserialize, Serialize};
use serde_json::Value;

runcert_harness::facts! {
    Pass = "resource-pass",
    ExpectedAnswer = "resource-due",
    Modes = "resource-modes",
    Writes = "resource-writes",
}

/// How long a runner waits for a lock whose holder lives.
pub const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// The part of the contract that an expectation is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Register,
    Ceiling,
    Live,
    Unowned,
    Reclaimed,
    Discovered,
    Idempotent,
    Failure,
    Receipt,
    Sweep,
    Forensics,
    Evidence,
    Staging,
    PidReuse,
    Durable,
}

/// Something that an operation may own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Thing {
    pub kind: ResourceKind,
    pub identity: String,
    /// Its part in the story.
    pub name: String,
}

impl fmt::Display for Thing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the ")?;
        self.kind.serialize(&mut *out)?;
        write!(out, " `{}`", self.name)
    }
}

/// What the process table, the disk or the provider shows of a thing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    Intact,
    Partial(String),
    Gone,
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Intact => out.write_str("it is intact"),
            Self::Partial(how) => out.write_str(how),
            Self::Gone => out.write_str("it is gone"),
        }
    }
}

/// What a pass owes a thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// It stays, as a running operation's.
    Live,
    /// It stays, as shared.
    Shared,
    /// It stays, as not the operation's to release.
    Unowned,
    /// It stays: a stranger has taken over the identity of something that is gone.
    Successor,
    /// It stays, and the receipt may preserve it for any reason or not know of it.
    Stranger,
    /// The runner has released it before, and does nothing more.
    Settled,
    /// It went without the runner's doing.
    FoundGone,
    /// This pass releases it.
    Released,
    /// It is gone after this pass, though an earlier one may have done that.
    Ends,
    /// Its release cannot succeed.
    Fails,
}

impl Fate {
    pub fn must_go(self) -> bool {
        matches!(self, Self::Released | Self::Ends | Self::FoundGone)
    }

    pub fn must_stay(self) -> bool {
        !self.must_go() && self != Self::Fails
    }
}

/// A command ran that may have released things.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass {
    pub command: u32,
    /// Set when the command owes a receipt.
    pub receipt: Option<ReceiptDue>,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReceiptDue {
    pub operation: String,
    pub has_ended: bool,
    /// The provider would not say what has the operation's label.
    pub listing_fails: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub topic: Topic,
    pub thing: Thing,
    pub fate: Fate,
    pub before: Condition,
    pub after: Condition,
}

/// What a command must answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExpectedAnswer {
    pub topic: Topic,
    /// What the command was, in words.
    pub case: String,
    pub command: u32,
    pub answer: Answer,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Resource {
        operation: String,
        thing: Thing,
        owned: bool,
    },
    Refusal(String),
    Exhausted {
        count: u64,
        ceiling: u64,
    },
    /// Success, or a refusal after the whole of [`LOCK_PATIENCE`].
    Patient,
    /// Just these resources: each owned, not owned, or either.
    Inventory(Vec<(Thing, Option<bool>)>),
    /// The resources that this earlier `show` listed.
    SameResourcesAs(u32),
    /// The receipt that this command printed, or none, is the stored one.
    StoredReceipt(Option<u32>),
    Counts {
        reconciled: u64,
        current: u64,
        live: u64,
        failed: u64,
    },
    /// These changed files, or a report that they could not be captured.
    Forensics(Option<Vec<String>>),
    /// A copy of `source`, as far as the limits allow. `copies` has the digest of each file that
    /// the answer names and that is really there.
    Saved {
        workspace: Thing,
        source: BTreeMap<String, Content>,
        copies: BTreeMap<String, String>,
    },
    /// Whatever it answers, it has not changed this.
    Unchanged {
        before: Value,
        after: Value,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub bytes: u64,
    pub sha256: String,
}

/// The permission bits of everything in the runner's state folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Modes {
    pub files: BTreeMap<String, u32>,
    pub folders: BTreeMap<String, u32>,
}

/// What the kernel reported of a file while the runner changed it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Writes {
    pub file: String,
    pub renamed_over: usize,
    /// Writes into it, and moments at which its name was gone.
    pub other: usize,
}
