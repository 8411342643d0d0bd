//! Copies the ledger into the evidence, and reads just enough of it to know when to wait.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use runcert_probe::Shape;
use serde::Deserialize;
use walkdir::WalkDir;

use super::{GRACE, Stage, Story};
use crate::evidence::facts::{LedgerCopy, Moment};

pub(super) const ROOT: &str = ".agent";
const CONTEXT_BUNDLES: &str = "runtime/context-bundles";
const PROCESS_SESSIONS: &str = "runtime/process-sessions";
const PARTS: [&str; 9] = [
    "agent.db",
    "activity.jsonl",
    "output.jsonl",
    "conversations",
    "runtime/tasks",
    "runtime/events",
    "runtime/agents",
    PROCESS_SESSIONS,
    CONTEXT_BUNDLES,
];
const FILE_LIMIT: u64 = 256 << 20;
const FILE_COUNT_LIMIT: usize = 10_000;

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let file =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    match file.metadata()? {
        found if !found.is_file() => return Err(io::Error::other("not a regular file")),
        found if found.len() > FILE_LIMIT => return Err(io::Error::other("larger than 256 MiB")),
        _ => {}
    }
    let mut bytes = Vec::new();
    file.take(FILE_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// All that the stage needs of a state or a process record. The rest is skipped, however large.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Standing {
    run_id: Option<String>,
    status: Option<String>,
}

impl Standing {
    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&read_bounded(path).ok()?).ok()
    }
}

impl Stage {
    fn ledger_path(&self, part: &str) -> PathBuf {
        self.project.root.join(ROOT).join(part)
    }

    pub(super) fn copy_ledger(&mut self, moment: Moment) -> Story {
        let (name, parts) = match moment {
            _ if self.manifest().ledger.is_none() => return Ok(()),
            Moment::Gate(request) => (format!("gate-{request:04}"), &[CONTEXT_BUNDLES][..]),
            Moment::BeforeKill => ("before-kill".to_owned(), &PARTS[..]),
            Moment::AfterKill => ("after-kill".to_owned(), &PARTS[..]),
            Moment::Resumed(count) => (format!("resumed-{count}"), &PARTS[..]),
            Moment::RunOver => ("run-over".to_owned(), &PARTS[..]),
            Moment::End => return Ok(()),
        };
        let (folder, root) = (format!("ledger/{name}/"), self.ledger_path(""));
        let walks =
            parts.iter().flat_map(|part| WalkDir::new(root.join(part)).follow_root_links(false));
        let mut unread = Vec::new();
        for (count, entry) in walks.enumerate() {
            if count == FILE_COUNT_LIMIT {
                unread.push(format!("more than {FILE_COUNT_LIMIT} files"));
                break;
            }
            let (path, read) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => (entry.path().to_owned(), read_bounded(entry.path())),
                Err(error) => (error.path().unwrap_or(&root).to_owned(), Err(error.into())),
            };
            let name = path.strip_prefix(&root).unwrap_or(&path).display();
            match read {
                Ok(bytes) => self.recorder.attach(&format!("{folder}{name}"), &bytes),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => unread.push(format!("{name}: {error}")),
            }
        }
        let probes = self.board.state().probes.clone();
        let alive =
            probes.iter().filter(|probe| probe.shape == Shape::Child && probe.process.is_alive());
        self.record(&LedgerCopy {
            moment,
            folder,
            unread,
            alive: alive.map(|probe| probe.step).collect(),
        });
        Ok(())
    }

    fn ledger_state(&self) -> Option<Standing> {
        self.manifest().ledger.as_ref()?;
        let agent = self.variables.get("agent_id")?.as_str()?;
        Standing::read(&self.ledger_path(&format!("runtime/agents/{agent}.json")))
    }

    /// After a crash, only the runner knows which run it had accepted last.
    pub(super) fn adopt_ledger_run(&mut self) {
        if let Some(state) = self.ledger_state() {
            self.variables.set("run_id", state.run_id);
        }
    }

    /// The present run's status, once it is `completed` or `failed`.
    pub(super) fn ledger_rest(&self) -> Option<String> {
        let state = self.ledger_state()?;
        let is_present = state.run_id? == self.variables.get("run_id")?.as_str()?;
        state.status.filter(|status| is_present && ["completed", "failed"].contains(&&**status))
    }

    fn ledger_has_running_process(&self) -> bool {
        let files =
            WalkDir::new(self.ledger_path(PROCESS_SESSIONS)).max_depth(1).into_iter().flatten();
        files
            .filter_map(|file| Standing::read(file.path())?.status)
            .any(|status| status == "running")
    }

    /// Waits until the run is completed, its process terminal, nothing is pending, and it stays so.
    /// Says what is amiss, but for a running process, which is for `claim.status` to find.
    pub(super) fn await_ledger_completion(&mut self) -> Story<Option<String>> {
        self.wait(self.scaled(GRACE), |stage| {
            Ok((!stage.ledger_has_running_process()).then_some(()))
        })?;
        self.settle()?;
        let pending = if self.runner_is_alive() { self.pending_action()? } else { None };
        Ok(match (self.ledger_rest().as_deref(), pending) {
            (_, Some(action)) => Some(format!("the action {action} is still pending")),
            (Some("completed"), None) => None,
            (Some(status), None) => Some(format!("the run became `{status}`")),
            (None, None) => Some("the run is not `completed` in its runtime state".to_owned()),
        })
    }
}
