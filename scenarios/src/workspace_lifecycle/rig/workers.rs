//! Commands at work under a lease: held by a file that they cannot do without, and taken over.

use std::fs::File;
use std::io;
use std::thread;
use std::time::{Duration, SystemTime};

use nix::sys::signal::{Signal, killpg};
use runcert_harness::evidence::facts::{Cause, Halt, Skipped};
use runcert_harness::stage::Story;
use runcert_harness::trap::FileLease;

use super::calls::Pending;
use super::{Rig, git};
use crate::workspace_lifecycle::contract::{Code, Request, Verb};
use crate::workspace_lifecycle::facts::{Call, ExpectedEffect};

const SHORT_LEASE: Duration = Duration::from_secs(1);

/// A command that waits to read a file of the first repository.
pub struct Worker {
    pending: Pending,
    lease: Option<FileLease>,
}

impl Worker {
    /// The process group of the command and of whatever it has started.
    pub fn group(&self) -> nix::unistd::Pid {
        self.pending.flight.command.process.pid()
    }

    pub fn signal(&self, signal: Signal) -> Story {
        // While its leader lives, the group's id is no other's.
        if self.pending.flight.command.process.is_alive() {
            killpg(self.group(), signal)?;
        }
        Ok(())
    }

    pub fn end_lease(&mut self) {
        self.lease = None;
    }
}

impl Rig<'_> {
    /// Starts a create and holds it in its checkout, or a cleanup in its look for changes.
    pub fn hold(&mut self, verb: Verb, request: Request) -> Story<Worker> {
        let file = if verb == Verb::Create {
            git::object_file(&self.main())?
        } else {
            // With another time than the index has, only its content tells whether it changed.
            let file = self.tree().join(git::TRACKED);
            File::open(&file)?.set_modified(SystemTime::now() - Duration::from_secs(3600))?;
            file
        };
        // No lease is granted while another process has the file open.
        let is_open = |error: &io::Error| error.kind() == io::ErrorKind::WouldBlock;
        let taken = self.stage.coordinator.wait(self.stage.coordinator.step_limit(), || {
            Ok(Some(FileLease::take(&file)).filter(|lease| !lease.as_ref().is_err_and(is_open)))
        })?;
        let kept_open = || Halt::new(Cause::Harness, format!("{} is kept open", file.display()));
        let lease = taken.ok_or_else(kept_open)?.map_err(|error| {
            let reason = format!("the temp folder's file system grants no file leases: {error}");
            self.stage.coordinator.record(&Skipped { reason: reason.clone(), by_host: true });
            Halt::new(Cause::Host, reason)
        })?;
        let pending = self.begin(verb, request)?;
        let (command, limit) = (&pending.flight.command, self.stage.coordinator.step_limit());
        self.stage
            .coordinator
            .wait(limit, || Ok((lease.is_awaited() || command.exit().is_some()).then_some(())))?;
        if !lease.is_awaited() {
            let outcome = self.end(pending)?.outcome();
            let problem = format!("`{verb}` never read {}: {outcome}", git::TRACKED);
            return Err(Halt::new(Cause::RunnerEnded, problem));
        }
        Ok(Worker { pending, lease: Some(lease) })
    }

    /// Lets a held command run to its end.
    pub fn release(&mut self, mut worker: Worker) -> Story<Call> {
        worker.end_lease();
        self.end(worker.pending)
    }

    /// Gives a command that may rightly be waiting for another a moment to get ahead if it is not.
    pub fn give_head_start(&mut self, pending: &Pending) -> Story {
        let moment = self.stage.coordinator.scaled(Duration::from_millis(300));
        self.stage.coordinator.wait(moment, || Ok(pending.flight.command.exit())).map(drop)
    }

    pub fn with_short_lease(&self, verb: Verb) -> Request {
        let mut request = self.request_for(verb);
        request.limits.lease_ms =
            Some(self.stage.coordinator.scaled(SHORT_LEASE).as_millis() as u64);
        request
    }

    /// Only the clock ends a lease.
    pub fn outlast_short_lease(&self) {
        thread::sleep(self.stage.coordinator.scaled(SHORT_LEASE).mul_f64(1.1));
    }

    /// Repeats a command that may have been killed under a short lease.
    pub fn retry(&mut self, verb: Verb, request: Request, due: ExpectedEffect) -> Story {
        let mut before = self.survey()?;
        let mut retry = self.call(verb, request.clone())?;
        // A runner need not see that a lease's holder is dead.
        if retry.code().is_some_and(|code| code.ends_with(&Code::Fence.to_string())) {
            self.conclude(before, retry, ExpectedEffect::Nothing)?;
            self.outlast_short_lease();
            (before, retry) = (self.survey()?, self.call(verb, request)?);
        }
        self.conclude(before, retry, due).map(drop)
    }
}
