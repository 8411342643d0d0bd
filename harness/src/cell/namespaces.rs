//! Enters the cell's namespaces. The order of the steps matters, and each says why.

use std::os::fd::AsRawFd;
use std::{fs, io, process};

use nix::errno::Errno;
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{Gid, Uid};

use super::failure::doing;
use super::forks::{die_with_parent, fork_into};
use super::mounts::Plan;
use super::users::{CELL_UID, become_nobody};
use super::{Layout, Process, confine};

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
