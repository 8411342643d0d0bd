use std::fs;
use std::process::Child;

use runcert_harness::cell::{Isolation, Process, wait_for_any_exit};
use runcert_harness::evidence::facts::Probe;

use super::facts::PidReused;
use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "stale-lock",
    summary: "SIGKILL the runner, give its pid to a bystander, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::USUAL,
    story,
};

/// A new thread of the harness may take the pid first.
const TRIES: u32 = 50;

fn story(stage: &mut Stage) -> Story {
    session::open(stage)?;
    let dead = stage.runner_pid().ok_or_else(|| Halt::new(Cause::Harness, "no runner is known"))?;
    stage.signal_runner(Signal::SIGKILL)?;
    let (child, heir) = match stage.job().cast.isolation {
        Isolation::Namespaces => bystander_with_pid(stage, dead)?,
        Isolation::Subreaper | Isolation::Unconfined => bystander_named_in_locks(stage, dead)?,
    };
    stage.spare(heir.clone());
    let recovered = session::recover(stage);
    stage.record(&PidReused { pid: heir.pid().as_raw(), survived: heir.is_alive() });
    drop(child);
    wait_for_any_exit([&heir], stage.step_limit());
    recovered
}

fn bystander_with_pid(stage: &mut Stage, pid: i32) -> Story<(Child, Process)> {
    let is_free = || !fs::exists(format!("/proc/{pid}")).unwrap_or(true);
    for _ in 0..TRIES {
        stage.wait(stage.scaled(GRACE), |_| Ok(is_free().then_some(())))?;
        fs::write("/proc/sys/kernel/ns_last_pid", (pid - 1).to_string())?;
        let (child, process) = stage.spawn_probe(&Mode::Bystander, Probe::HARNESS)?;
        if process.pid().as_raw() == pid {
            return Ok((child, process));
        }
    }
    Err(Halt::new(Cause::Harness, format!("no bystander could be given pid {pid}")))
}

/// Outside a PID namespace no pid can be chosen, so the locks are made to name the bystander's.
fn bystander_named_in_locks(stage: &mut Stage, dead: i32) -> Story<(Child, Process)> {
    let (child, process) = stage.spawn_probe(&Mode::Bystander, Probe::HARNESS)?;
    let dead = regex::bytes::Regex::new(&format!(r"\b{dead}\b"))?;
    for (name, path) in stage.declared_state()?.files() {
        if name.contains("lock") || name.contains("pid") {
            let heir = process.pid().to_string();
            fs::write(&path, dead.replace_all(&fs::read(&path)?, heir.as_bytes()))?;
        }
    }
    Ok((child, process))
}
