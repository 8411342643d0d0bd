//! How the processes that own a cell start and end. None of them executes a program.

use std::io;

use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::{ForkResult, fork};

use super::Process;

/// Runs `work` in a child process, which says on stderr why it failed.
pub(super) fn fork_into(work: impl FnOnce() -> io::Result<()>) -> io::Result<Process> {
    // SAFETY: the supervisor and the holder have one thread, so the child may do anything.
    match unsafe { fork() }? {
        ForkResult::Parent { child } => Process::open(child.as_raw()),
        ForkResult::Child => end_with(work().map(|()| true)),
    }
}

/// Ends a copy of the starter. It has nothing to flush, and the libraries' handlers would only
/// tidy memory that it must copy first.
pub(super) fn end_with(succeeded: io::Result<bool>) -> ! {
    let succeeded = succeeded.inspect_err(|error| eprintln!("{error}")).unwrap_or(false);
    // SAFETY: it takes a number, and does not return.
    unsafe { libc::_exit(i32::from(!succeeded)) }
}

/// A change of credentials clears this, so it comes after the last one.
pub(super) fn die_with_parent() -> io::Result<()> {
    Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)
}
