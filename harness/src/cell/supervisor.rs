//! The process that owns a cell, and outlives everything in it.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, chown, fchown};
use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::sys::{prctl, wait};
use nix::unistd::{Pid, Uid};

use super::forks::{die_with_parent, end_with, fork_into};
use super::init::{self, Play};
use super::mounts::Plan;
use super::starter::become_a_supervisor;
use super::users::{NOBODY, become_nobody};
use super::view::Pieces;
use super::{
    Isolation, Layout, Process, Site, confine, descendants, namespaces, wait_for_any_exit,
};
use crate::project::OwnedFolder;

/// The `main` of the [starter](super::Starter), and so of each supervisor.
pub fn supervise(play: Play) -> ! {
    end_with(
        become_a_supervisor().and_then(|is_one| if is_one { own_cell(play) } else { Ok(true) }),
    )
}

fn own_cell(play: Play) -> io::Result<bool> {
    prctl::set_child_subreaper(true)?;
    let site: Site = init::receive()?;
    if site.is_on_disk { own_cell_on_disk(&site, play) } else { own_cell_in_memory(&site, play) }
}

fn own_cell_on_disk(site: &Site, play: Play) -> io::Result<bool> {
    let folder = OwnedFolder::create_in(&site.temp_base).map_err(|error| {
        io::Error::other(format!("cannot make a cell in {}: {error}", site.temp_base.display()))
    })?;
    let init = |layout| init::run(site, layout, Some(folder.path()), || (), play);
    let supervisor = Process::open(Pid::this().as_raw())?;
    let outcome = fork_into(|| hold(site, folder.path(), &supervisor, init))
        .and_then(|holder| watch(site, &holder));
    end_every_descendant()?;
    if site.keep { folder.keep().map(drop) } else { folder.remove() }?;
    outcome
}

/// With no folder to remove afterwards, no process needs to stay outside the namespaces.
fn own_cell_in_memory(site: &Site, play: Play) -> io::Result<bool> {
    let as_nobody = hands_over(site);
    let plan = Plan::new(site.view.pieces(as_nobody), None);
    // The cell may be a spare, whose time does not run until it has a job. Init closes this then.
    let (mut waiting, begun) = io::pipe()?;
    let init = |layout| init::run(site, layout, None, || drop(begun), play);
    let cell = namespaces::enter(&plan, as_nobody, init)?;
    let outcome = io::copy(&mut waiting, &mut io::sink()).and_then(|_| watch(site, &cell));
    // The kernel ends the rest with init. `/proc` is the cell's by now: its pids are not ours.
    cell.signal(Signal::SIGKILL)?;
    // It fails only if `watch` has reaped init.
    let _ = wait::wait();
    outcome
}

/// Whether the cell is run as the user `nobody`.
fn hands_over(site: &Site) -> bool {
    Uid::effective().is_root()
        // Without mounts, all that the cell needs must be within that user's reach already.
        && (site.isolation == Isolation::Namespaces || site.view.is_within_anyones_reach(&site.temp_base))
        // In a container, that user may not exist. Giving it a file of no importance tells.
        && fchown(io::stderr(), Some(NOBODY), Some(NOBODY)).is_ok()
}

/// The holder of a cell on disk: it ends the cell if the supervisor is killed.
fn hold(
    site: &Site,
    folder: &Path,
    supervisor: &Process,
    init: impl FnOnce(Layout) -> io::Result<()>,
) -> io::Result<()> {
    let handed_over = hands_over(site);
    let root = make_root(folder, handed_over)?;
    let shown = site.view.pieces(handed_over);
    let cell = match site.isolation {
        Isolation::Namespaces => {
            namespaces::enter(&Plan::new(shown, Some(root)), handed_over, init)
        }
        Isolation::Subreaper => stay_on_the_host(root, Some(shown), handed_over, init),
        Isolation::Unconfined => stay_on_the_host(root, None, handed_over, init),
    }?;
    wait_for_any_exit([&cell, supervisor], Duration::MAX);
    let ended = waitpid(cell.pid(), Some(WaitPidFlag::WNOHANG))?;
    // Namespaces end with init, and init with this process.
    if site.isolation != Isolation::Namespaces {
        end_every_descendant()?;
    }
    process::exit(exit_code(ended)?)
}

/// Starts the init of a cell without namespaces, confined to `shown` if that is given.
fn stay_on_the_host(
    root: PathBuf,
    shown: Option<Pieces>,
    as_nobody: bool,
    init: impl FnOnce(Layout) -> io::Result<()>,
) -> io::Result<Process> {
    if as_nobody {
        become_nobody()?;
    }
    prctl::set_child_subreaper(true)?;
    fork_into(|| {
        if let Some(shown) = shown {
            confine::on_the_host(&shown, &root, confine::landlock_version())?;
        }
        die_with_parent()?;
        prctl::set_child_subreaper(true)?;
        init(Layout::new(root.clone(), root.join("tmp")))
    })
}

/// A process that exited with a failure has said why on stderr.
fn exit_code(status: WaitStatus) -> io::Result<i32> {
    match status {
        WaitStatus::Exited(_, code) => Ok(code),
        other => Err(io::Error::other(format!("the cell was ended: {other:?}"))),
    }
}

/// The sentinel stays beside the cell's root, out of the runner's reach.
fn make_root(folder: &Path, for_nobody: bool) -> io::Result<PathBuf> {
    let (root, owner) = (folder.join("cell"), for_nobody.then_some(NOBODY));
    fs::set_permissions(folder, Permissions::from_mode(0o711))?;
    DirBuilder::new().mode(0o700).create(&root)?;
    chown(&root, owner, owner).map(|()| root)
}

/// Waits until the cell ends, runcert goes, or the scenario's time is up.
fn watch(site: &Site, cell: &Process) -> io::Result<bool> {
    let seconds = site.seconds;
    let limit = PollTimeout::try_from(Duration::from_secs_f64(seconds)).unwrap_or(PollTimeout::MAX);
    let lifeline = io::stdin();
    let hung_up = PollFlags::from_bits_retain(libc::POLLRDHUP);
    let mut events =
        [PollFd::new(cell.as_fd(), PollFlags::POLLIN), PollFd::new(lifeline.as_fd(), hung_up)];
    if poll(&mut events, limit)? == 0 {
        return Err(io::Error::other(format!("the scenario passed its limit of {seconds} s")));
    }
    if cell.is_alive() {
        return Err(io::Error::other("runcert was interrupted"));
    }
    Ok(exit_code(waitpid(cell.pid(), None)?)? == 0)
}

/// As a subreaper, this process has descendants for exactly as long as it has children.
fn end_every_descendant() -> io::Result<()> {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Err(nix::errno::Errno::ECHILD) => return Ok(()),
            Ok(WaitStatus::StillAlive) => {
                for process in descendants()?.iter().filter_map(Process::open_described) {
                    process.signal(Signal::SIGKILL)?;
                }
                wait::wait()?;
            }
            reaped => drop(reaped?),
        }
    }
}
