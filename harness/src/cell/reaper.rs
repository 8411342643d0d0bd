//! Starts processes and reaps every child of the cell's init, orphans included.

use std::collections::HashMap;
use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use nix::errno::Errno;
use nix::sys::wait::{Id, WaitPidFlag, waitid};

use super::Process;
use crate::evidence::facts::Exit;
use crate::syscall::{HeldThread, Inspector};

type Waiters = HashMap<i32, Box<dyn FnOnce(Exit) + Send>>;

/// Once it runs, every child must be started through it: it takes the exit status of all.
#[derive(Clone, Default)]
pub struct Reaper {
    children: Arc<(Mutex<Waiters>, Condvar)>,
    inspectors: Vec<Arc<dyn Inspector>>,
    /// Starts the children, if there is an inspector.
    held: Option<Arc<HeldThread>>,
}

impl Reaper {
    pub fn start() -> Self {
        let reaper = Self::default();
        let shared = reaper.clone();
        thread::spawn(move || {
            loop {
                shared.reap_one();
            }
        });
        reaper
    }

    /// The same reaper, whose children have one more inspector.
    pub fn under(&self, inspector: impl Inspector + 'static) -> io::Result<Self> {
        let mut inspectors = self.inspectors.clone();
        inspectors.push(Arc::new(inspector));
        let held = Some(Arc::new(HeldThread::start(inspectors.clone())?));
        Ok(Self { children: self.children.clone(), inspectors, held })
    }

    /// For an inspector that is not worth a listener of its own: it has a say wherever
    /// [`Self::under`] makes one.
    pub(super) fn add_to_next_listener(&mut self, inspector: impl Inspector + 'static) {
        self.inspectors.push(Arc::new(inspector));
    }

    /// Returns once the inspectors know of all that its children have done so far.
    pub fn catch_up(&self) -> io::Result<()> {
        self.held.as_ref().map_or(Ok(()), |held| held.catch_up())
    }

    /// Starts `command`, and calls `on_exit` when it has ended. The `Child` is for its pipes only.
    pub fn spawn(
        &self,
        mut command: Command,
        on_exit: impl FnOnce(Exit) + Send + 'static,
    ) -> io::Result<(Child, Process)> {
        // While this is held nothing is reaped, so the pid stays the child's.
        let mut waiters = self.waiters();
        let child = match &self.held {
            Some(held) => held.run(move || command.spawn()),
            None => command.spawn(),
        }?;
        let process = Process::open(child.id().cast_signed())?;
        waiters.insert(process.pid().as_raw(), Box::new(on_exit));
        self.children.1.notify_all();
        Ok((child, process))
    }

    fn waiters(&self) -> MutexGuard<'_, Waiters> {
        self.children.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reap_one(&self) {
        let seen = waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT);
        let mut waiters = self.waiters();
        if seen == Err(Errno::ECHILD) && waiters.is_empty() {
            drop(self.children.1.wait(waiters));
            return;
        }
        // rustix, unlike nix, can report a death by a real-time signal.
        let Ok(Some((pid, status))) = rustix::process::wait(rustix::process::WaitOptions::NOHANG)
        else {
            return;
        };
        let exit =
            status.exit_status().map(Exit::Code).or(status.terminating_signal().map(Exit::Signal));
        if let Some(exit) = exit
            && let Some(on_exit) = waiters.remove(&pid.as_raw_pid())
        {
            drop(waiters);
            on_exit(exit);
        }
    }
}
