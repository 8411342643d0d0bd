//! The process that every supervisor of a run is a copy of, since loading runcert anew for each
//! would be much of a cell's cost. It is told no job, and so holds nothing of any cell.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::errno::Errno;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{dup2_stderr, dup2_stdin, dup2_stdout};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use rustix::process::Pid;

use crate::manifest::mentions;
use crate::project::load_git;

/// A request is one byte, with a supervisor's stdin and stderr.
const REQUEST_SPACE: usize = rustix::cmsg_space!(ScmRights(2));

/// runcert's end of it. The process ends when `requests` closes, for whatever reason.
pub struct Starter {
    child: Child,
    requests: UnixStream,
}

impl Starter {
    /// The hidden subcommand of runcert that calls [`supervise`](super::supervise).
    pub const COMMAND: &str = "supervise";

    pub(super) fn load(runcert: &Path) -> io::Result<Self> {
        let (requests, theirs) = UnixStream::pair()?;
        let child = Command::new(runcert)
            .arg(Self::COMMAND)
            .env_clear()
            .current_dir("/")
            // Out of the terminal's reach: Ctrl-C is for runcert, which then ends cells in order.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .spawn()?;
        Ok(Self { child, requests })
    }

    pub(super) fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Gives the new supervisor, which is a child of this process.
    pub(super) fn start(&mut self, stdin: BorrowedFd, stderr: BorrowedFd) -> io::Result<Pid> {
        let (mut space, descriptors) = ([MaybeUninit::uninit(); REQUEST_SPACE], [stdin, stderr]);
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(&self.requests, &[IoSlice::new(&[0])], &mut attached, SendFlags::NOSIGNAL)?;
        let mut answer = [0; 4];
        self.requests.read_exact(&mut answer)?;
        let answer = i32::from_ne_bytes(answer);
        Pid::from_raw(answer.max(0)).ok_or_else(|| io::Error::from_raw_os_error(-answer))
    }
}

impl Drop for Starter {
    fn drop(&mut self) {
        // Both fail only if it has gone already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The starter's own work. It returns `true` in each supervisor, and `false` once runcert is gone.
pub(super) fn become_a_supervisor() -> io::Result<bool> {
    forget_the_caller()?;
    warm_up();
    while let Some([stdin, stderr]) = next_request()? {
        let answer = match fork_a_sibling() {
            Ok(0) => {
                dup2_stdin(stdin)?;
                dup2_stdout(&stderr)?;
                dup2_stderr(stderr)?;
                return Ok(true);
            }
            Ok(pid) => pid,
            Err(error) => -(error as i32),
        };
        if nix::unistd::write(io::stdin(), &answer.to_ne_bytes()).is_err() {
            break;
        }
    }
    Ok(false)
}

/// A runner must start from the same state however runcert was started: a shell's background
/// job, for one, ignores SIGINT, and that would be inherited.
fn forget_the_caller() -> io::Result<()> {
    for reset in Signal::iterator().filter(|other| *other != Signal::SIGPIPE) {
        // SAFETY: the default action involves no handler. It is refused for KILL and STOP only.
        let _ = unsafe { signal(reset, SigHandler::SigDfl) };
    }
    SigSet::empty().thread_set_mask()?;
    umask(Mode::from_bits_truncate(0o022));
    // SAFETY: nothing in this process uses a descriptor above stderr yet.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    Ok(())
}

/// Sets up, once for all cells, what each would at its first use. Nothing here may draw a random
/// number: every copy would go on from that seed, and have the same lures.
fn warm_up() {
    load_git();
    mentions(&"{{any}}", &[]);
}

fn next_request() -> io::Result<Option<[OwnedFd; 2]>> {
    let mut space = [MaybeUninit::uninit(); REQUEST_SPACE];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let mut byte = [0];
    let bytes = &mut [IoSliceMut::new(&mut byte)];
    match recvmsg(io::stdin().as_fd(), bytes, &mut attached, RecvFlags::empty()) {
        // runcert went before it had read an answer.
        Err(rustix::io::Errno::CONNRESET) => return Ok(None),
        received => received?,
    };
    Ok(attached.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(sent) => Vec::from_iter(sent).try_into().ok(),
        _ => None,
    }))
}

/// As `fork`, but the copy is runcert's child, so that runcert learns how it ended.
fn fork_a_sibling() -> nix::Result<i32> {
    let flags = libc::CLONE_PARENT | libc::SIGCHLD;
    // SAFETY: this process has one thread, so no lock is held. The C library still has the starter's
    // thread id in the copy, which starts no thread: init does, after a `fork` of the library's own.
    let pid = unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) };
    Errno::result(pid as i32)
}
