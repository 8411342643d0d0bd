//! Runs a package manager so that it ends with runcert, and passes on its complaint.

use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, killpg};
use nix::sys::stat::{Mode, umask};
use nix::unistd::Pid;
use runcert_harness::cell::Interrupt;

use super::registry::Order;

const LOOK_EVERY: Duration = Duration::from_millis(50);
const LINES_SHOWN: usize = 8;

pub(super) struct Manager {
    pub(super) name: &'static str,
    /// How to get it.
    pub(super) origin: &'static str,
}

impl Manager {
    pub(super) fn run(&self, command: &mut Command, order: &Order) -> io::Result<()> {
        self.wait_for(command.stdout(Stdio::null()), order)
    }

    /// What it prints.
    pub(super) fn ask(&self, command: &mut Command, order: &Order) -> io::Result<String> {
        let mut answer = tempfile::tempfile_in(order.draft)?;
        self.wait_for(command.stdout(answer.try_clone()?), order)?;
        answer.rewind().and_then(|()| io::read_to_string(answer))
    }

    fn wait_for(&self, command: &mut Command, order: &Order) -> io::Result<()> {
        let (Self { name, origin }, mut said) = (self, tempfile::tempfile_in(order.draft)?);
        command.stdin(Stdio::null()).stderr(said.try_clone()?);
        // What it unpacks on the way goes with the draft, however it ends.
        command.env("TMPDIR", order.draft);
        let before_exec = || {
            // A cell's user has to read the copy.
            umask(Mode::from_bits_truncate(0o022));
            Ok(set_pdeathsig(Signal::SIGKILL)?)
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
        unsafe { command.pre_exec(before_exec) };
        let mut child = command.process_group(0).spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::other(format!("{name} is not on PATH; {origin}")),
            _ => error,
        })?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if let Err(interrupted) = pause(order.interrupt) {
                killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL)?;
                return child.wait().and(Err(interrupted));
            }
        };
        if status.success() {
            return Ok(());
        }
        let mut complaint = Vec::new();
        said.rewind().and_then(|()| said.take(1 << 16).read_to_end(&mut complaint))?;
        let complaint = String::from_utf8_lossy(&complaint);
        let lines: String =
            complaint.lines().take(LINES_SHOWN).flat_map(|line| ["\n  ", line]).collect();
        Err(io::Error::other(format!("{name} ended with {status}{lines}")))
    }
}

pub(super) fn pause(interrupt: &Interrupt) -> io::Result<()> {
    thread::sleep(LOOK_EVERY);
    interrupt
        .signal()
        .map_or(Ok(()), |signal| Err(io::Error::other(format!("interrupted by {signal}"))))
}
