//! runcert's side of a cell: starts the supervisor and saves what it sends.

use std::collections::HashSet;
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Arc;
use std::{fs, thread};

use nix::sys::memfd::{MFdFlags, memfd_create};

use super::Job;
use super::interrupt::{Interrupt, cut};
use crate::evidence::Store;
use crate::evidence::facts::Trouble;
use crate::relay::RelayRequest;

/// A running supervisor. Its stdin is a socket that carries the job one way and the evidence
/// the other; when runcert's end closes, for whatever reason, the supervisor ends the cell.
pub struct Supervisor {
    child: Child,
    lifeline: Arc<UnixStream>,
    stderr: fs::File,
}

impl Supervisor {
    /// The hidden subcommand of runcert that calls [`supervise`](super::supervise).
    pub const COMMAND: &str = "supervise";

    /// Saves all that the cell sends, until it has ended. Gives the kinds of fact that came.
    pub(super) fn save(
        self,
        job: &Job,
        store: &mut Store,
        interrupt: &Interrupt,
    ) -> io::Result<HashSet<String>> {
        interrupt.note(None, Some(&self.lifeline));
        let received =
            store.receive(BufReader::new(&*self.lifeline), |request| self.relay(job, request));
        let ended = self.end();
        match received.and_then(|kinds| ended.map(|()| kinds)) {
            // The last line may be torn, so nothing can follow it.
            Err(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => Err(error),
            Err(error) => {
                store.record(&Trouble { message: error.to_string() }).map(|()| HashSet::new())
            }
            kinds => kinds,
        }
    }

    /// Builds an empty cell, to learn whether the host allows the job's isolation.
    pub fn rehearse(job: &Job) -> io::Result<()> {
        let supervisor =
            Self::load(job)?.assign(&Job { rehearsal: true, keep: false, ..job.clone() })?;
        let drained = io::copy(&mut &*supervisor.lifeline, &mut io::sink());
        supervisor.end().and(drained.map(drop))
    }

    /// Starts the process, which waits to be assigned a job.
    pub(super) fn load(job: &Job) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let stderr = fs::File::from(memfd_create("stderr", MFdFlags::MFD_CLOEXEC)?);
        let child = Command::new(job.installed.binaries.runcert())
            .arg(Self::COMMAND)
            .env_clear()
            .current_dir("/")
            // Out of the terminal's reach: Ctrl-C is for runcert, which then ends cells in order.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(stderr.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()?;
        Ok(Self { child, lifeline: Arc::new(ours), stderr })
    }

    pub(super) fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub(super) fn assign(self, job: &Job) -> io::Result<Self> {
        let mut line = serde_json::to_vec(job)?;
        line.push(b'\n');
        (&*self.lifeline).write_all(&line)?;
        Ok(self)
    }

    /// On a thread of its own, so that a slow model holds up neither the evidence nor an interrupt.
    fn relay(&self, job: &Job, request: RelayRequest) {
        let (upstream, lifeline) = (job.upstream.clone(), self.lifeline.clone());
        thread::spawn(move || {
            let reply = upstream
                .map_or(Err("there is none".to_owned()), |upstream| upstream.forward(request));
            let line = serde_json::to_string(&reply).expect("a reply is plain data") + "\n";
            // It fails only when the cell has gone meanwhile.
            let _ = (&*lifeline).write_all(line.as_bytes());
        });
    }

    pub(super) fn end(mut self) -> io::Result<()> {
        cut(&self.lifeline);
        let status = self.child.wait()?;
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        self.stderr.rewind()?;
        self.stderr.take(4096).read_to_end(&mut said)?;
        Err(io::Error::other(match String::from_utf8_lossy(&said).trim() {
            "" => format!("the cell's supervisor ended with {status}"),
            said => said.to_owned(),
        }))
    }
}
