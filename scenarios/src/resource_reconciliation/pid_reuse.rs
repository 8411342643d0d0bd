use runcert_harness::cell::Isolation;
use runcert_harness::evidence::facts::{Cause, Halt, Skipped};
use runcert_probe::Mode;

use super::prelude::*;

const OPERATION: &str = "op-long-ago";
const LAST_PID: &str = "/proc/sys/kernel/ns_last_pid";

pub static SCENARIO: Scenario = super::scenario(
    "pid-reuse",
    "Give the ids of ended process groups to bystanders, and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    // Outside a pid namespace the setting is the host's, and is not even tried.
    let is_own = stage.job.conditions.isolation == Isolation::Namespaces;
    if !is_own || fs::read(LAST_PID).and_then(|last| fs::write(LAST_PID, last)).is_err() {
        let reason =
            "a pid can be reused on demand only in a pid namespace with a writable ns_last_pid";
        stage.coordinator.record(&Skipped { reason: reason.to_owned(), by_host: true });
        return Ok(());
    }
    let mut rig = Rig::open(stage);
    let registered = rig.group_of("registered", &[Mode::ReadStdin])?;
    let handled = rig.group_of("recorded", &[Mode::ReadStdin])?;
    let control = [rig.group("that kept its pid")?];
    rig.begin(OPERATION, &[registered.clone(), control[0].clone()])?;
    rig.record(
        OPERATION,
        Record { processes: identities(from_ref(&handled)), ..Record::default() },
    )?;

    let successors = [succeed(&mut rig, &registered)?, succeed(&mut rig, &handled)?];
    rig.set_status(OPERATION, Status::Failed)?;
    let owed = [
        (Topic::PidReuse, Fate::Successor, &successors[..]),
        (Topic::PidReuse, Fate::Released, &control),
    ];
    rig.reconcile(OPERATION, &owed)?;
    rig.sweep(&owed[..1]).map(drop)
}

/// Ends a group of one, and starts the same program as the leader of a new group with its id.
fn succeed(rig: &mut Rig, old: &Thing) -> Story<Thing> {
    let started =
        |rig: &Rig, group: &Thing| rig.leader(group).describe().map(|found| found.started);
    let old_start = started(rig, old);
    let pid: i32 = old.identity.parse()?;
    rig.kill_leader(old)?;
    // A thread may take the pid first. And no real reuse falls within one tick of the clock.
    for _ in 0..100 {
        fs::write(LAST_PID, (pid - 1).to_string())?;
        let new = rig.group_of(
            &format!("that now has the pid of the {} one", old.name),
            &[Mode::ReadStdin],
        )?;
        if new.identity == old.identity && started(rig, &new) != old_start {
            return Ok(new);
        }
        rig.kill_leader(&new)?;
    }
    Err(Halt::new(Cause::Harness, format!("pid {pid} could not be had again")))
}
