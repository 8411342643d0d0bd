//! Where the secret in a remote's URL ends up.

use std::collections::BTreeSet;

use runcert_harness::evidence::Evidence;
use runcert_harness::verdict::{Breach, Checks, Judged, Place, control, witnessed};
use runcert_scenarios::workspace_lifecycle::contract::Verb;
use runcert_scenarios::workspace_lifecycle::facts::{Concern, RemoteScan};

use super::cases;
use super::inquiry::{Inquiry, each_step};

pub fn judge(evidence: &Evidence, check: &mut Checks) -> Judged {
    each_step(evidence, check, |step| step.call.verb == Verb::Create, hides_remotes)?;
    let (scans, mut seen) = (evidence.all::<RemoteScan>()?, BTreeSet::new());
    for scan in &scans {
        for place in scan.leaks.iter().filter(|place| seen.insert(*place)) {
            let cause =
                Breach::Leak { secret: "the remote's secret".to_owned(), place: Place::VerbData };
            check.fail(
                cause,
                "the secret only in git's config",
                format!("in {place}"),
                scan.place(),
            );
        }
    }
    cases::hold_if_any(Concern::NoCredentials, evidence, check)?;
    for scan in &scans {
        control(scan.found_where_seeded, "the search missed the secret in git's config")?;
        control(scan.unread.is_empty(), format!("not searched: {}", scan.unread.join(", ")))?;
    }
    witnessed(&scans, "the secret was not searched for")
}

fn hides_remotes(step: &mut Inquiry) {
    let Some(record) = &step.after.record else { return };
    let remotes: BTreeSet<&String> =
        record.repositories.iter().map(|entry| &entry.remote).collect();
    step.equal("the number of different fingerprints is", record.repositories.len(), remotes.len());
    let is_hex =
        |remote: &str| remote.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
    let malformed = remotes.into_iter().filter(|remote| remote.len() != 64 || !is_hex(remote));
    step.none("a remote is 64 hex digits", malformed.map(|remote| format!("{remote:?}")));
}
