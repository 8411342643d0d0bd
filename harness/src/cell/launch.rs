//! runcert's side of a cell: starts the supervisor and saves what it sends.

use std::collections::HashSet;
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::{fs, thread};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::memfd::{MFdFlags, memfd_create};
use rustix::process::{Pid, WaitOptions, waitpid};
use serde::Serialize;

use super::interrupt::{Interrupt, cut};
use super::{Job, Site, Starter};
use crate::evidence::Store;
use crate::evidence::facts::Trouble;
use crate::relay::RelayRequest;

/// A running supervisor. Its stdin is a socket that carries the site and the job one way, and the
/// evidence the other; when runcert's end closes, for whatever reason, it ends the cell. Dropping
/// this waits for that.
pub struct Supervisor {
    /// Until it is reaped.
    pid: Option<Pid>,
    lifeline: Arc<UnixStream>,
    stderr: fs::File,
}

impl Supervisor {
    /// Has `starter` make one, which makes a cell on `site` and waits to be assigned a job.
    pub(super) fn start(starter: &mut Starter, site: &Site) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let stderr = fs::File::from(memfd_create("stderr", MFdFlags::MFD_CLOEXEC)?);
        let pid = starter.start(theirs.as_fd(), stderr.as_fd())?;
        drop(theirs);
        Self { pid: Some(pid), lifeline: Arc::new(ours), stderr }.told(site)
    }

    pub(super) fn told(self, message: &impl Serialize) -> io::Result<Self> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        // If it has gone already, its end says why.
        let _ = (&*self.lifeline).write_all(&line);
        Ok(self)
    }

    /// It sends nothing before it has a job, so any event on the lifeline is its end.
    pub(super) fn is_waiting(&self) -> bool {
        let mut events = [PollFd::new(self.lifeline.as_fd(), PollFlags::POLLIN)];
        poll(&mut events, PollTimeout::ZERO) == Ok(0)
    }

    /// Saves all that the cell sends, until it has ended. Gives the kinds of fact that came.
    pub(super) fn save(
        mut self,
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
        let mut starter = Starter::load(&job.installed.binaries.runcert())?;
        let job = Job { rehearsal: true, keep: false, ..job.clone() };
        let mut supervisor = Self::start(&mut starter, &Site::of(&job))?.told(&job)?;
        let drained = io::copy(&mut &*supervisor.lifeline, &mut io::sink());
        supervisor.end().and(drained.map(drop))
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

    fn end(&mut self) -> io::Result<()> {
        let Some(pid) = self.pid.take() else { return Ok(()) };
        cut(&self.lifeline);
        let ended = waitpid(Some(pid), WaitOptions::empty())?;
        let (_, status) = ended.expect("a wait that blocks has an answer");
        let status = ExitStatus::from_raw(status.as_raw());
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        self.stderr.rewind()?;
        (&self.stderr).take(4096).read_to_end(&mut said)?;
        Err(io::Error::other(match String::from_utf8_lossy(&said).trim() {
            "" => format!("the cell's supervisor ended with {status}"),
            said => said.to_owned(),
        }))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // A spare complains that no job came, which is no news.
        let _ = self.end();
    }
}
