//! What a crash leaves behind, and taking a session up again.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Child;

use runcert_harness::cell::{Isolation, Process};
use runcert_harness::driver::Refusal;
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::stage::{Stage, Story};

use super::ballast::{MEGABYTE, without_ballast};
use super::crash::{declared_state, under_way};
use super::facts::{Damaged, PidReused, Recalled, Refused};
use super::notes::StateFile;
use super::{Damage, session};

/// A new thread of the harness may take a pid first.
const TRIES_FOR_A_PID: u32 = 50;

pub(super) fn recall(stage: &Stage, resume: u32) -> Story {
    let items = without_ballast(stage.model.held()?.history());
    stage.coordinator.record(&Recalled { resume, items });
    Ok(())
}

pub(super) fn resume_or_restart(stage: &mut Stage) -> Story<bool> {
    if stage.driver.knows_session() {
        let mut before = logs(stage)?;
        // A runner may well cut a torn last line before it finds that it cannot go on.
        before.iter_mut().for_each(|log| log.length = length_of_whole_lines(&log.path));
        let halt = match session::resume(stage, true) {
            Err(halt) if halt.cause == Cause::RunnerEnded => halt,
            other => return other,
        };
        let Some(Refusal { exit, said, is_reply }) = stage.driver.refusal() else {
            return Err(halt);
        };
        if !before.is_empty() {
            // The refused session is the agent's, so a new one takes another agent.
            session::new_agent(stage);
        }
        let shrunk = before.into_iter().filter(|log| length_of(&log.path) < log.length);
        stage.coordinator.record(&Refused {
            exit,
            said,
            is_reply,
            lost: shrunk.map(|log| log.name).collect(),
        });
    }
    session::new_task(stage);
    session::start(stage).map(|()| true)
}

pub(super) fn state_files(stage: &Stage) -> Story<Vec<StateFile>> {
    let files = declared_state(stage)?.files().into_iter();
    Ok(files.map(|(name, path)| StateFile { name, length: length_of(&path), path }).collect())
}

fn logs(stage: &Stage) -> Story<Vec<StateFile>> {
    let pattern = stage.manifest.state.as_ref().and_then(|state| state.logs.as_ref());
    let is_log = |file: &StateFile| pattern.is_some_and(|pattern| pattern.matches(&file.name));
    Ok(state_files(stage)?.into_iter().filter(is_log).collect())
}

fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}

fn length_of_whole_lines(path: &Path) -> u64 {
    let bytes = fs::read(path).unwrap_or_default();
    bytes.iter().rposition(|byte| *byte == b'\n').map_or(bytes.len(), |last| last + 1) as u64
}

/// `noted` is the state as finished turns left it.
pub(super) fn damage(stage: &Stage, damage: Damage, noted: &[StateFile]) -> Story {
    let (files, loses_turns) = match damage {
        Damage::TornTail => (tear_logs(stage, noted, |_, _| true)?, false),
        Damage::TornLongLine => (tear_logs(stage, noted, |line, kept| line > kept)?, false),
        Damage::LogsEmptied => (lose_logs(stage, |log| File::create(log).map(drop))?, true),
        Damage::LogsRemoved => (lose_logs(stage, |log| fs::remove_file(log))?, true),
        Damage::PowerCut => {
            let emptied = empty_unsynced_files(stage, noted)?;
            let loses_turns =
                emptied.iter().any(|file| noted.iter().any(|older| older.path == file.path));
            (emptied, loses_turns)
        }
    };
    stage
        .coordinator
        .record(&Damaged { files: files.into_iter().map(|file| file.name).collect(), loses_turns });
    Ok(())
}

/// The half line stands for a write that was under way, so nothing that was saved is taken away.
/// By their lengths, `prefers` says whether a line is a better model for it than an earlier one.
fn tear_logs(
    stage: &Stage,
    noted: &[StateFile],
    prefers: fn(usize, usize) -> bool,
) -> Story<Vec<StateFile>> {
    let mut written = logs(stage)?;
    // Only a log that this turn writes to can have a write to tear.
    written.retain(|log| !noted.contains(log));
    if written.is_empty() {
        return Err(Halt::new(Cause::Mismatch, "`state.logs` matches no file of this turn"));
    }
    for StateFile { path, .. } in &written {
        let mut model = Vec::new();
        for line in BufReader::new(File::open(path)?).split(b'\n') {
            let line = line?;
            if !line.trim_ascii().is_empty() && prefers(line.len(), model.len()) {
                model = line;
            }
        }
        model.truncate((model.len() / 2).min(MEGABYTE as usize));
        File::options().append(true).open(path)?.write_all(&model)?;
    }
    Ok(written)
}

fn lose_logs(stage: &Stage, lose: fn(&Path) -> io::Result<()>) -> Story<Vec<StateFile>> {
    let all = logs(stage)?;
    if all.is_empty() {
        return Err(Halt::new(Cause::Mismatch, "`state.logs` matches no file"));
    }
    all.iter().try_for_each(|log| lose(&log.path))?;
    Ok(all)
}

fn empty_unsynced_files(stage: &Stage, noted: &[StateFile]) -> Story<Vec<StateFile>> {
    let (unsynced, mut files) = (under_way(stage)?.unsynced_files(), state_files(stage)?);
    files.retain(|file| unsynced.contains(&file.path));
    if files.is_empty() && noted.is_empty() {
        return Err(Halt::new(Cause::Mismatch, "`state.paths` holds no file"));
    }
    files.iter().try_for_each(|file| File::create(&file.path).map(drop))?;
    Ok(files)
}

pub(super) fn reuse_pid(stage: &Stage) -> Story<(Child, Process)> {
    let runner =
        stage.driver.runner().ok_or_else(|| Halt::new(Cause::Harness, "no runner is known"))?;
    match stage.job.conditions.isolation {
        Isolation::Namespaces => bystander_with_pid(stage, runner.pid().as_raw()),
        Isolation::Subreaper | Isolation::Unconfined => {
            bystander_named_in_locks(stage, runner.pid().as_raw())
        }
    }
}

fn bystander_with_pid(stage: &Stage, pid: i32) -> Story<(Child, Process)> {
    let is_free = || !fs::exists(format!("/proc/{pid}")).unwrap_or(true);
    for _ in 0..TRIES_FOR_A_PID {
        stage.coordinator.until(stage.coordinator.grace(), is_free)?;
        fs::write("/proc/sys/kernel/ns_last_pid", (pid - 1).to_string())?;
        let (child, process) = stage.own.spawn_bystander()?;
        if process.pid().as_raw() == pid {
            return Ok((child, process));
        }
    }
    Err(Halt::new(Cause::Harness, format!("no bystander could be given pid {pid}")))
}

/// Outside a PID namespace no pid can be chosen, so the locks are made to name the bystander's.
fn bystander_named_in_locks(stage: &Stage, dead: i32) -> Story<(Child, Process)> {
    let (child, process) = stage.own.spawn_bystander()?;
    let (dead, heir) =
        (regex::bytes::Regex::new(&format!(r"\b{dead}\b"))?, process.pid().to_string());
    for StateFile { name, path, .. } in state_files(stage)? {
        if name.contains("lock") || name.contains("pid") {
            fs::write(&path, dead.replace_all(&fs::read(&path)?, heir.as_bytes()))?;
        }
    }
    Ok((child, process))
}

pub(super) fn release_pid(stage: &Stage, heir: Option<(Child, Process)>) {
    if let Some((child, heir)) = heir {
        stage
            .coordinator
            .record(&PidReused { pid: heir.pid().as_raw(), survived: heir.is_alive() });
        drop(child);
        stage.coordinator.sees_exit(&heir, stage.coordinator.step_limit());
    }
}
