//! Crash points: each call by which a program changes a file, and a kill or an error at one of them.

mod name;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

pub use name::Namer;

use crate::cell::{Process, wait_for_any_exit};
pub use crate::evidence::facts::{Point, Sweep, WriteError};
pub use crate::syscall::changes::{Call, Change};
use crate::syscall::filter::Rule;
use crate::syscall::{Answer, Caller, Inspector, short_write};

/// A killed process is gone in milliseconds, unless it is stuck in the kernel.
const TIME_TO_DIE: Duration = Duration::from_secs(60);

/// Shows each change to a function before it is made. The function gets an error for a call whose
/// file the kernel would not show.
pub struct Tracer<F>(Mutex<F>);

/// The call that is about to be made.
pub struct HeldCall<'a> {
    caller: &'a Caller,
    answer: Answer,
}

impl<F: FnMut(io::Result<Change>, &mut HeldCall) + Send> Tracer<F> {
    pub fn new(before: F) -> Self {
        Self(Mutex::new(before))
    }
}

impl<F: FnMut(io::Result<Change>, &mut HeldCall) + Send> Inspector for Tracer<F> {
    fn rules(&self) -> Vec<Rule> {
        Change::rules()
    }

    fn decide(&self, caller: &Caller) -> Answer {
        let mut held = HeldCall { caller, answer: Answer::Continue };
        if let Some(change) = Change::of(caller).transpose() {
            self.0.lock().unwrap_or_else(PoisonError::into_inner)(change, &mut held);
        }
        held.answer
    }
}

impl HeldCall<'_> {
    /// Whether `call`, which is this one, can go wrong in that way.
    pub fn can_fail(&self, call: Call, error: WriteError) -> bool {
        match error {
            WriteError::NoSpace => matches!(call, Call::Write | Call::Create | Call::Mkdir),
            WriteError::Io => matches!(call, Call::Write | Call::Fsync),
            WriteError::Short => short_write::can_be_halved(self.caller),
        }
    }

    pub fn fail(&mut self, error: WriteError) -> io::Result<()> {
        self.answer = match error {
            WriteError::NoSpace => Answer::Fail(Errno::ENOSPC),
            WriteError::Io => Answer::Fail(Errno::EIO),
            WriteError::Short => {
                let file = short_write::descriptor_of(self.caller)?;
                Answer::Wrote(short_write::write_half(self.caller, file)?)
            }
        };
        Ok(())
    }

    /// Kills the caller's process and its ancestors below this one, and returns them, dead.
    ///
    /// A thread that is killed while it is held still makes its call if the answer reaches it
    /// first. So no thread gets an answer until they are gone.
    pub fn kill(&mut self) -> Vec<Process> {
        self.answer = Answer::Fail(Errno::EIO);
        let status = |pid| procfs::process::Process::new(pid).and_then(|found| found.status()).ok();
        let victims: Vec<Process> =
            std::iter::successors(status(self.caller.thread), |child| status(child.ppid))
                .take_while(|status| status.tgid != Pid::this().as_raw())
                .filter_map(|status| Process::open(status.tgid).ok())
                .collect();
        // From the top, so that none of them sees another die.
        victims.iter().rev().for_each(|victim| drop(victim.signal(Signal::SIGKILL)));
        for victim in &victims {
            wait_for_any_exit([victim], TIME_TO_DIE);
        }
        victims
    }
}
