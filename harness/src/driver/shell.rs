//! runcert's end of the stand-in for the user's shell, which runs the runner as its foreground job.
//!
//! Were the runner the leader of the terminal's session, the kernel would hang up on its commands
//! when it ends, and so do its cleaning up for it.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;
use std::time::Duration;

use crate::cell::{Process, wait_for_any_exit};
use crate::evidence::facts::Exit;

/// The shell stays for as long as this does.
pub(super) struct Shell {
    pub(super) process: Process,
    line: UnixStream,
}

impl Shell {
    /// Gives the job too, and calls `on_exit` when that has ended.
    pub(super) fn greet(
        process: Process,
        line: UnixStream,
        on_exit: impl FnOnce(Exit) + Send + 'static,
    ) -> io::Result<(Self, Process)> {
        let mut said = BufReader::new(line.try_clone()?).lines();
        let first = said.next().transpose()?.unwrap_or_default();
        let job = Process::open(first.parse().map_err(|_| io::Error::other(first))?)?;
        // Until now it has reaped nothing, so the pid was still the job's.
        (&line).write_all(b"\n")?;
        let watched = job.clone();
        thread::Builder::new().spawn(move || {
            let status =
                said.next().and_then(|raw| raw.ok()?.parse().ok()).map(ExitStatus::from_raw);
            wait_for_any_exit([&watched], Duration::MAX);
            // A shell that cannot tell was killed together with its job.
            let signal = status.and_then(|it| it.signal()).unwrap_or(libc::SIGKILL);
            on_exit(status.and_then(|it| it.code()).map_or(Exit::Signal(signal), Exit::Code));
        })?;
        Ok((Self { process, line }, job))
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // It fails only if the shell is gone already.
        let _ = self.line.shutdown(Shutdown::Write);
    }
}
