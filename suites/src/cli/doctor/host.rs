//! What this host gives a run.

use runcert_harness::cell::has_feature;
use runcert_harness::manifest::HostFeature;

use super::remark::Remark;
use crate::run::Session;

/// Preparing `session` has already built a cell.
pub(super) fn check(session: &Session) -> Vec<Remark> {
    let job = session.job();
    let unless = |remark: Remark, loss: Option<&str>| loss.into_iter().fold(remark, Remark::note);
    let lacks_landlock = !has_feature(HostFeature::Landlock, job.conditions.isolation);
    let place = if job.is_on_disk() { job.temp_base.to_string_lossy() } else { "memory".into() };
    vec![
        Remark::new(format!("cells can be made in {place}")),
        unless(
            Remark::new(format!("isolation: {}", job.conditions.isolation)),
            session.record_of(Vec::new()).isolation_note.as_deref(),
        ),
        unless(
            Remark::new("Landlock"),
            lacks_landlock.then_some("the kernel lacks it; a sandbox that needs it is not judged"),
        ),
        unless(
            Remark::new("npm"),
            (!job.installed.has_npm).then_some("it is not on PATH; launcher chains use only `sh`"),
        ),
    ]
}
