//! Enters the cell's namespaces. The order of the steps matters, and each says why.

use std::os::fd::AsRawFd;
use std::{fs, io, process};

use nix::errno::Errno;
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{ForkResult, Gid, Uid, fork};

use super::failure::doing;
use super::mounts::Plan;
use super::users::{CELL_UID, become_nobody};
use super::{Layout, Process, confine};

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

/// Moves this process into the namespaces, and starts init, which alone is in the PID one too.
pub(super) fn enter(
    plan: &Plan,
    as_nobody: bool,
    init: impl FnOnce(Layout) -> io::Result<()>,
) -> io::Result<Process> {
    // Root mapped to another uid would still own the host's devices and sysctls. So it binds what
    // only root can reach, and then gives up being root. In a container it may lack the right to.
    let staged = as_nobody && unshare(CloneFlags::CLONE_NEWNS).is_ok();
    if staged {
        plan.arrange()?;
    }
    if as_nobody {
        become_nobody()?;
    }

    let (uid, gid) = (Uid::effective(), Gid::effective());
    let all = CloneFlags::CLONE_NEWUSER
        | CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWPID
        | CloneFlags::CLONE_NEWNET
        | CloneFlags::CLONE_NEWIPC;
    unshare(all).map_err(doing("create namespaces"))?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{CELL_UID} {uid} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{CELL_UID} {gid} 1")))
        .map_err(doing("map the cell's user"))?;
    if !staged {
        plan.arrange()?;
    }

    // Init does not exec, and so keeps the capabilities that reading any process's cwd needs.
    fork_into(|| {
        die_with_parent()?;
        plan.seal()?;
        raise_loopback().map_err(doing("bring up the loopback interface"))?;
        confine::in_namespaces().map_err(doing("filter system calls"))?;
        init(plan.layout())
    })
}

/// A change of credentials clears this, so it comes after the last one.
pub(super) fn die_with_parent() -> io::Result<()> {
    Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)
}

/// Whether a process here could make user and mount namespaces, and use them.
pub(super) fn are_allowed() -> bool {
    use std::os::unix::process::CommandExt;
    let mut command = process::Command::new("/bin/true");
    let attempt = || {
        unshare(CloneFlags::CLONE_NEWUSER)?;
        Ok(unshare(CloneFlags::CLONE_NEWNS)?)
    };
    // SAFETY: `unshare` is a bare system call, which is allowed between fork and exec.
    unsafe { command.pre_exec(attempt) }.status().is_ok()
}

fn raise_loopback() -> nix::Result<()> {
    let socket = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    let mut ifr_name = [0; libc::IFNAMSIZ];
    ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
    let ifr_ifru = libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as libc::c_short };
    let request = libc::ifreq { ifr_name, ifr_ifru };
    // SAFETY: the request is a live `ifreq`, which this ioctl only reads.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) })
        .map(drop)
}
