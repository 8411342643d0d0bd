//! The process table below this process. A process is held and signalled by pidfd, so a reused
//! pid is never mistaken for it.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use procfs::net::{TcpNetEntry, TcpState};
use procfs::process::{FDInfo, FDTarget, Stat, Task, all_processes};
use rustix::process::{PidfdFlags, pidfd_open, pidfd_send_signal};

use crate::evidence::facts::ProcessInfo;

#[derive(Clone, Debug)]
pub struct Process {
    pid: i32,
    pidfd: Arc<OwnedFd>,
}

impl Process {
    /// For a pid that cannot have been reused, such as that of a child not yet reaped.
    pub fn open(pid: i32) -> io::Result<Self> {
        let id = rustix::process::Pid::from_raw(pid.max(0)).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Self { pid, pidfd: Arc::new(pidfd_open(id, PidfdFlags::empty())?) })
    }

    /// The process that was described, unless it has gone since.
    pub fn open_described(described: &ProcessInfo) -> Option<Self> {
        let process = Self::open(described.pid).ok()?;
        (stat_of(described.pid)?.starttime == described.started).then_some(process)
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.pid)
    }

    pub fn is_alive(&self) -> bool {
        !wait_for_any_exit([self], Duration::ZERO)
    }

    /// A process that has already gone is no error.
    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        let signal = rustix::process::Signal::from_named_raw(signal as i32);
        match pidfd_send_signal(self, signal.ok_or(io::ErrorKind::InvalidInput)?) {
            Ok(()) | Err(rustix::io::Errno::SRCH) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Its present state, unless it has gone.
    pub fn describe(&self) -> Option<ProcessInfo> {
        describe(self.pid).filter(|_| self.is_alive())
    }
}

impl AsFd for Process {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.pidfd.as_fd()
    }
}

/// Whether one of `processes` has exited, or does so within `limit`.
pub fn wait_for_any_exit<'a>(
    processes: impl IntoIterator<Item = &'a Process>,
    limit: Duration,
) -> bool {
    let exits =
        processes.into_iter().map(|process| PollFd::new(process.as_fd(), PollFlags::POLLIN));
    let limit = PollTimeout::try_from(limit).unwrap_or(PollTimeout::MAX);
    poll(&mut exits.collect::<Vec<_>>(), limit).is_ok_and(|ready| ready > 0)
}

/// Every living process below this one. In a cell's init, that is the whole cell.
pub fn descendants() -> io::Result<Vec<ProcessInfo>> {
    Ok(below()?
        .iter()
        .filter(|stat| !is_zombie(stat))
        .filter_map(|stat| describe(stat.pid))
        .collect())
}

/// The dead processes below this one that their parents have not reaped, orphans aside.
pub fn zombies() -> io::Result<usize> {
    let own = Pid::this().as_raw();
    Ok(below()?.iter().filter(|stat| is_zombie(stat) && stat.ppid != own).count())
}

/// For each thread below this process, how long it has waited for a core in all its life.
pub fn queued_for_a_core() -> HashMap<i32, Duration> {
    let threads = |stat: &Stat| procfs::process::Process::new(stat.pid).ok()?.tasks().ok();
    let queued =
        |thread: Task| Some((thread.tid, Duration::from_nanos(thread.schedstat().ok()?.run_delay)));
    below().iter().flatten().filter_map(threads).flatten().flatten().filter_map(queued).collect()
}

pub fn describe(pid: i32) -> Option<ProcessInfo> {
    let process = procfs::process::Process::new(pid).ok()?;
    // When the first thread has exited, only the others still show a cwd.
    let cwd = process.cwd().ok().or_else(|| {
        let mut threads = process.tasks().ok()?.flatten();
        threads.find_map(|thread| {
            std::fs::read_link(format!("/proc/{pid}/task/{}/cwd", thread.tid)).ok()
        })
    });
    let cmdline = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let argv =
        String::from_utf8_lossy(&cmdline).split_terminator('\0').map(str::to_owned).collect();
    let stat = process.stat().ok().filter(|stat| !is_zombie(stat))?;
    // JSON holds only text, and a runner may move into a folder whose name is not.
    let cwd = cwd.map(|cwd| cwd.to_string_lossy().into_owned().into());
    Some(ProcessInfo { pid, parent: stat.ppid, started: stat.starttime, argv, cwd, shape: None })
}

/// The process below this one that holds the TCP connection from local `port`.
pub fn holder_of_port(port: u16) -> io::Result<Option<Process>> {
    let inodes: Vec<u64> = sockets_at(port).iter().map(|socket| socket.inode).collect();
    let is_connection =
        |fd: FDInfo| matches!(fd.target, FDTarget::Socket(inode) if inodes.contains(&inode));
    let holds = |found: &&ProcessInfo| {
        let descriptors = procfs::process::Process::new(found.pid).and_then(|process| process.fd());
        descriptors.is_ok_and(|descriptors| descriptors.flatten().any(is_connection))
    };
    // A child between fork and exec holds it too, and is younger.
    let holder =
        descendants()?.iter().filter(holds).min_by_key(|found| (found.started, found.pid)).cloned();
    Ok(holder.as_ref().and_then(Process::open_described))
}

/// Whether the client's end of the TCP connection from local `port` is still open.
pub fn is_connected_from(port: u16) -> bool {
    sockets_at(port).iter().any(|socket| socket.state == TcpState::Established)
}

/// Those that a process has open. Reading a table takes milliseconds, so IPv6 comes only if need be.
fn sockets_at(port: u16) -> Vec<TcpNetEntry> {
    let mut tables = [procfs::net::tcp, procfs::net::tcp6].into_iter().map(|read| {
        let mut sockets = read().unwrap_or_default();
        sockets.retain(|socket| socket.inode != 0 && socket.local_address.port() == port);
        sockets
    });
    tables.find(|sockets| !sockets.is_empty()).unwrap_or_default()
}

fn is_zombie(stat: &Stat) -> bool {
    matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1
}

fn stat_of(pid: i32) -> Option<Stat> {
    procfs::process::Process::new(pid).and_then(|process| process.stat()).ok()
}

/// Whether this process or thread descends from the caller's.
pub(super) fn is_below(pid: i32) -> bool {
    let parent_of = |pid: &i32| stat_of(*pid).map(|stat| stat.ppid);
    std::iter::successors(parent_of(&pid), parent_of).any(|above| above == Pid::this().as_raw())
}

pub(super) struct OpenFile {
    pub(super) pid: i32,
    pub(super) number: String,
    /// A path, or a name such as `socket:[INODE]`.
    pub(super) target: PathBuf,
}

/// What this process and those below it have open.
pub(super) fn open_files() -> io::Result<Vec<OpenFile>> {
    let pids = below()?.into_iter().map(|stat| stat.pid).chain([Pid::this().as_raw()]);
    let of_process = |pid| {
        let entries = std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        entries.filter_map(move |entry| {
            let number = entry.file_name().into_string().ok()?;
            Some(OpenFile { pid, number, target: std::fs::read_link(entry.path()).ok()? })
        })
    };
    Ok(pids.flat_map(of_process).collect())
}

pub(super) fn below() -> io::Result<Vec<Stat>> {
    let (own, everyone) = (Pid::this().as_raw(), all_processes().map_err(io::Error::other)?);
    let others = everyone.flatten().filter(|process| process.pid != own);
    let stats: Vec<Stat> = others.filter_map(|process| process.stat().ok()).collect();
    let parents: HashMap<i32, i32> = stats.iter().map(|stat| (stat.pid, stat.ppid)).collect();
    let parent_of = |pid: &i32| match parents.get(pid)? {
        parent if [0, own].contains(parent) || parents.contains_key(parent) => Some(*parent),
        // Its parent ended while the table was read, so it has a new one by now.
        _ => stat_of(*pid).map(|stat| stat.ppid),
    };
    let is_below = |stat: &&Stat| {
        std::iter::successors(parent_of(&stat.pid), parent_of)
            .take(parents.len())
            .any(|pid| pid == own)
    };
    Ok(stats.iter().filter(is_below).cloned().collect())
}
