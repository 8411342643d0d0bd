//! runcert's end of what a launch writes to: a pipe, a socket, a terminal or a file.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread;

use nix::errno::Errno;
use nix::fcntl::{FallocateFlags, FcntlArg, OFlag, fallocate, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::coordinator::LOOK_AGAIN;
use crate::evidence::facts::Outlet;

/// A file does not hold its writer up, as a pipe does. Once this much of it is unread, only its
/// end is read, so that it cannot fill the host's memory.
const BACKLOG_LIMIT: u64 = 1 << 30;

#[derive(Clone)]
pub(super) enum Source {
    Stream(Arc<OwnedFd>),
    File { file: Arc<File>, offset: u64, was_overrun: bool },
}

impl Source {
    /// With the launch's end.
    pub(super) fn open(outlet: Outlet) -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs): (OwnedFd, OwnedFd) = match outlet {
            Outlet::Pipe => io::pipe().map(|(ours, theirs)| (ours.into(), theirs.into()))?,
            Outlet::Socket => {
                UnixStream::pair().map(|(ours, theirs)| (ours.into(), theirs.into()))?
            }
            Outlet::File => {
                // It has no name, so that what is in it counts as output and not as a file at rest.
                let file = memfd_create("stdout", MFdFlags::MFD_CLOEXEC)?;
                fcntl(&file, FcntlArg::F_SETFL(OFlag::O_APPEND))?;
                let (theirs, file) = (file.try_clone()?, Arc::new(file.into()));
                return Ok((Self::File { file, offset: 0, was_overrun: false }, theirs));
            }
        };
        Ok((Self::of(Arc::new(ours))?, theirs))
    }

    pub(super) fn of(stream: Arc<OwnedFd>) -> io::Result<Self> {
        fcntl(&*stream, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self::Stream(stream))
    }

    /// Gives 0 at the end, which a file never has, and `None` when there is nothing for now.
    pub(super) fn read(&mut self, buffer: &mut [u8]) -> Option<usize> {
        match self {
            Self::Stream(stream) => match nix::unistd::read(&**stream, buffer) {
                Err(Errno::EAGAIN | Errno::EINTR) => None,
                read => Some(read.unwrap_or(0)),
            },
            Self::File { file, offset, was_overrun } => {
                let length = file.metadata().ok()?.len();
                if length < *offset {
                    // It was emptied, as `> /dev/stdout` does.
                    *offset = 0;
                }
                *was_overrun |= length - *offset > BACKLOG_LIMIT;
                if *was_overrun {
                    *offset = length.saturating_sub(buffer.len() as u64).max(*offset);
                }
                let read = file.read_at(buffer, *offset).ok().filter(|read| *read > 0)?;
                *offset += read as u64;
                // A failure only leaves in memory what has been read.
                let hole =
                    FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
                let _ = fallocate(&**file, hole, 0, offset.cast_signed());
                Some(read)
            }
        }
    }

    /// The bytes that have been written and not yet read.
    pub(super) fn backlog(&self) -> u64 {
        match self {
            Self::Stream(stream) => rustix::io::ioctl_fionread(stream).unwrap_or(0),
            Self::File { file, offset, .. } => {
                file.metadata().map_or(0, |found| found.len().saturating_sub(*offset))
            }
        }
    }

    pub(super) fn was_overrun(&self) -> bool {
        matches!(self, Self::File { was_overrun: true, .. })
    }

    /// Returns when there may be more to read.
    pub(super) fn await_more(&self) {
        match self {
            Self::Stream(stream) => {
                let readable = PollFd::new(stream.as_fd(), PollFlags::POLLIN);
                // It does not wait for ever, so that a stream which is given up gets closed.
                let _ = poll(&mut [readable], PollTimeout::from(LOOK_AGAIN.as_millis() as u16));
            }
            Self::File { .. } => thread::sleep(LOOK_AGAIN),
        }
    }
}
