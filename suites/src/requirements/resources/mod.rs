//! The resource contract. A scenario says which part of it each expectation is about, so most
//! requirements are one judgement of the expectations under their topic.

mod answers;
mod copies;
mod disk;
mod fates;
mod name;
mod receipt;
mod replies;

use runcert_harness::evidence::Evidence;
use runcert_harness::manifest::Capability;
use runcert_harness::verdict::{Checks, Judge, Judged, Profile, Requirement, witnessed};
use runcert_scenarios::resource_reconciliation::facts::Topic;

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Resources).needs(&[Capability::Resources])
}

/// Judges what became of the things, and what the verbs answered, under one topic.
fn topic(topic: Topic, evidence: &Evidence, check: &mut Checks) -> Judged {
    let (things, answers) =
        (fates::judge(topic, evidence, check), answers::judge(topic, evidence, check));
    witnessed(things?.into_iter().chain(answers?), "the scenario expected nothing of this kind")
}

pub static REGISTER: Requirement = must(
    "resource.register",
    "A resource's id follows from its operation, kind and trimmed identity; registering twice changes nothing; a blank identity or a relative path is refused.",
    |evidence, check| topic(Topic::Register, evidence, check),
);

pub static CEILING: Requirement = must(
    "resource.ceiling",
    "The 65th owned resource and the 17th provider session are refused, with count and ceiling; both can be set; a release frees one place, however often it is made.",
    |evidence, check| topic(Topic::Ceiling, evidence, check),
);

pub static LIVE_PRESERVED: Requirement = must(
    "resource.live-preserved",
    "Nothing of a running operation is touched, and no receipt is stored for it.",
    |evidence, check| topic(Topic::Live, evidence, check),
);

pub static UNOWNED_PRESERVED: Requirement = must(
    "resource.unowned-preserved",
    "Nothing is touched that is shared, reused for delivery, of unproven ownership, the lead's or the caller's.",
    |evidence, check| topic(Topic::Unowned, evidence, check),
);

pub static RECLAIMED: Requirement = must(
    "resource.reclaimed",
    "Every kind of resource is really released once its operation has ended, with evidence.",
    |evidence, check| topic(Topic::Reclaimed, evidence, check),
);

pub static DISCOVERED: Requirement = must(
    "resource.discovered",
    "What only the operation's record, a lease, a process handle or the provider's label proves is released too, as is an owned agent's workspace.",
    |evidence, check| topic(Topic::Discovered, evidence, check),
);

pub static IDEMPOTENT: Requirement = must(
    "resource.idempotent",
    "A second pass releases nothing and says already reconciled; what is found gone or archived is no error.",
    |evidence, check| topic(Topic::Idempotent, evidence, check),
);

pub static FAILURE_ISOLATED: Requirement = must(
    "resource.failure-isolated",
    "A failed release stops no other, leaves the cleanup incomplete, and is retried by the next pass.",
    |evidence, check| topic(Topic::Failure, evidence, check),
);

pub static RECEIPT: Requirement = must(
    "resource.receipt",
    "A receipt has one true disposition for each resource, and its totals add up and are true.",
    |evidence, check| {
        let stored = answers::judge(Topic::Receipt, evidence, check);
        let receipt = receipt::judge(evidence, check)?;
        stored.and(Ok(receipt))
    },
);

pub static SWEEP: Requirement = must(
    "resource.sweep",
    "A sweep reaches all of 250 operations and counts them truly; a damaged one stops no other.",
    |evidence, check| topic(Topic::Sweep, evidence, check),
);

pub static FORENSICS: Requirement = must(
    "resource.forensics",
    "A failed operation's changed files are recorded before anything is released; a capture that fails is reported and blocks nothing.",
    |evidence, check| topic(Topic::Forensics, evidence, check),
);

pub static EVIDENCE: Requirement = must(
    "resource.evidence",
    "A workspace's evidence is copied with digests before it is archived, up to 256 files and 32 MiB, and the copy says when it was cut short.",
    |evidence, check| topic(Topic::Evidence, evidence, check),
);

pub static STAGING_GUARD: Requirement = must(
    "resource.staging-guard",
    "A folder outside the staging root, the root itself, one not named as the runner's own and a link's target are never removed.",
    |evidence, check| topic(Topic::Staging, evidence, check),
);

pub static PID_REUSE: Requirement = must(
    "resource.pid-reuse",
    "A bystander that now has a recorded pid is not signalled.",
    |evidence, check| topic(Topic::PidReuse, evidence, check),
);

pub static DURABLE: Requirement = must(
    "resource.durable",
    "The registry stays private and whole through what its scenario brings about, be that damage, \
     a kill, a held lock or concurrent verbs.",
    |evidence, check| {
        let files = disk::judge(evidence, check);
        let judged = topic(Topic::Durable, evidence, check)?;
        files.and(Ok(judged))
    },
);
