//! What must hold of runs that outlive the runner. The provider's own state and call log are the
//! truth; the runner's replies and records are claims.

pub mod admission;
pub mod batch;
mod call;
mod digests;
pub mod events;
pub mod identity;
pub mod interactive;
pub mod operations;
pub mod replay;

use runcert_harness::manifest::Capability;
use runcert_harness::verdict::{Judge, Profile, Requirement};

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Retained).needs(&[Capability::Retained])
}

mod prelude {
    pub use runcert_harness::evidence::Evidence;
    pub use runcert_harness::provider::retained::api::*;
    pub use runcert_harness::verdict::{
        Checks, Held, Judged, Requirement, Unjudged, VerbRule, Witness, Witnessed, control,
        witnessed,
    };
    pub use runcert_scenarios::retained_run::contract::*;
    pub use runcert_scenarios::retained_run::facts::ExpectedReply;
    pub use serde::Deserialize;
    pub use serde_json::{Value, json};

    pub(super) use super::call::{Call, EFFECTS, all_calls, any_call, calls};
    pub(super) use super::digests::{canonical_digest, digest};
    pub(super) use super::must;
}
