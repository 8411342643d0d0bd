//! Copies the ledger into the evidence, and reads just enough of it to know when to wait.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use crate::evidence::Recorder;
use crate::evidence::facts::{LedgerCopy, Moment};

const ROOT: &str = ".agent";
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

/// All that a story needs of a state or a process record. The rest is skipped, however large.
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

/// The ledger of a runner that declares one.
#[derive(Clone)]
pub struct Ledger {
    pub(super) root: PathBuf,
    /// How many copies have had each name.
    copies: RefCell<HashMap<String, u32>>,
}

impl Ledger {
    pub(super) fn in_project(project: &Path) -> Self {
        Self { root: project.join(ROOT), copies: RefCell::default() }
    }

    /// `alive` gives the commands that still run, just after the copy.
    pub(super) fn copy(
        &self,
        moment: Moment,
        recorder: &Recorder,
        alive: impl FnOnce() -> Vec<u32>,
    ) {
        let (name, parts) = match moment {
            Moment::Gate(request) => (format!("gate-{request:04}"), &[CONTEXT_BUNDLES][..]),
            Moment::BeforeKill => ("before-kill".to_owned(), &PARTS[..]),
            Moment::AfterKill => ("after-kill".to_owned(), &PARTS[..]),
            Moment::Resumed(count) => (format!("resumed-{count}"), &PARTS[..]),
            Moment::RunOver => ("run-over".to_owned(), &PARTS[..]),
            Moment::End => return,
        };
        let count =
            *self.copies.borrow_mut().entry(name.clone()).and_modify(|it| *it += 1).or_insert(1);
        let name = if count > 1 { format!("{name}.{count}") } else { name };
        let (folder, root) = (format!("ledger/{name}/"), &self.root);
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
                Err(error) => (error.path().unwrap_or(root).to_owned(), Err(error.into())),
            };
            let name = path.strip_prefix(root).unwrap_or(&path).display();
            match read {
                Ok(bytes) => recorder.attach(&format!("{folder}{name}"), &bytes),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => unread.push(format!("{name}: {error}")),
            }
        }
        recorder.record(&LedgerCopy { moment, folder, unread, alive: alive() });
    }

    fn standing(&self, agent: &str) -> Option<Standing> {
        Standing::read(&self.root.join(format!("runtime/agents/{agent}.json")))
    }

    /// The run that the agent accepted last. After a crash, only the runner knows.
    pub fn latest_run(&self, agent: &str) -> Option<String> {
        self.standing(agent)?.run_id
    }

    /// The status of a run, once it is `completed` or `failed`.
    pub fn final_status(&self, agent: &str, run: &str) -> Option<String> {
        let Standing { run_id, status } = self.standing(agent)?;
        let is_final = |status: &String| ["completed", "failed"].contains(&status.as_str());
        status.filter(is_final).filter(|_| run_id.as_deref() == Some(run))
    }

    pub fn has_running_process(&self) -> bool {
        let files =
            WalkDir::new(self.root.join(PROCESS_SESSIONS)).max_depth(1).into_iter().flatten();
        files
            .filter_map(|file| Standing::read(file.path())?.status)
            .any(|status| status == "running")
    }
}
