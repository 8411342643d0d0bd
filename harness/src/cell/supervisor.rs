//! The process that owns a cell, and outlives everything in it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, chown, fchown};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::stat::{Mode, umask};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::sys::{prctl, wait};
use nix::unistd::{Pid, Uid, setsid};

use super::namespaces::{self, NOBODY, become_nobody, die_with_parent, fork_into};
use super::{Isolation, Job, Layout, Process, descendants, wait_for_any_exit};
use crate::evidence::Recorder;
use crate::evidence::facts::Kept;
use crate::project::OwnedFolder;

/// The supervisor's `main`. `play` runs inside the finished cell, as its init.
pub fn supervise(play: impl FnOnce(&Job, Layout, Recorder) -> io::Result<()>) -> ExitCode {
    match own_cell(play) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn own_cell(play: impl FnOnce(&Job, Layout, Recorder) -> io::Result<()>) -> io::Result<bool> {
    forget_the_caller()?;
    prctl::set_child_subreaper(true)?;
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let began = Instant::now();
    let job: Job = serde_json::from_str(&line)?;
    let folder = job.is_on_disk().then(|| OwnedFolder::create_in(&job.temp_base)).transpose();
    let folder = folder.map_err(|error| {
        io::Error::other(format!("cannot make a cell in {}: {error}", job.temp_base.display()))
    })?;
    let on_disk = folder.as_ref().map(OwnedFolder::path);

    let init = |layout: Layout| {
        Layout::FOLDERS.iter().try_for_each(|name| fs::create_dir(layout.root.join(name)))?;
        setsid()?;
        let recorder = Recorder::new(File::from(io::stdin().as_fd().try_clone_to_owned()?), began);
        if let Some(folder) = on_disk.filter(|_| job.keep) {
            recorder.record(&Kept { folder: folder.to_owned() });
        }
        if job.rehearsal { Ok(()) } else { play(&job, layout, recorder) }
    };
    let Some(path) = on_disk else { return own_cell_in_memory(&job, init) };
    let supervisor = Process::open(Pid::this().as_raw())?;
    let outcome =
        fork_into(|| hold(&job, path, &supervisor, init)).and_then(|holder| watch(&job, &holder));
    end_every_descendant()?;
    match folder {
        Some(folder) if job.keep => drop(folder.keep()?),
        Some(folder) => folder.remove()?,
        None => {}
    }
    outcome
}

/// With no folder to remove afterwards, no process needs to stay outside the namespaces.
fn own_cell_in_memory(job: &Job, init: impl FnOnce(Layout) -> io::Result<()>) -> io::Result<bool> {
    let cell = namespaces::enter(job, None, hands_over(job), init)?;
    let outcome = watch(job, &cell);
    // The kernel ends the rest with init. `/proc` is the cell's by now: its pids are not ours.
    cell.signal(Signal::SIGKILL)?;
    // It fails only if `watch` has reaped init.
    let _ = wait::wait();
    outcome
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

/// Whether the cell is run as the user `nobody`.
fn hands_over(job: &Job) -> bool {
    Uid::effective().is_root()
        // Without mounts, all that the cell needs must be within that user's reach already.
        && (job.cast.isolation == Isolation::Namespaces || job.is_within_anyones_reach())
        // In a container, that user may not exist. Giving it a file of no importance tells.
        && fchown(io::stderr(), Some(NOBODY), Some(NOBODY)).is_ok()
}

/// The holder of a cell on disk: it ends the cell if the supervisor is killed.
fn hold(
    job: &Job,
    folder: &Path,
    supervisor: &Process,
    init: impl FnOnce(Layout) -> io::Result<()>,
) -> io::Result<()> {
    let handed_over = hands_over(job);
    let root = make_root(folder, handed_over)?;
    let cell = match job.cast.isolation {
        Isolation::Namespaces => namespaces::enter(job, Some(root), handed_over, init)?,
        Isolation::Subreaper | Isolation::Unconfined => {
            if handed_over {
                become_nobody()?;
            }
            prctl::set_child_subreaper(true)?;
            fork_into(|| {
                die_with_parent()?;
                prctl::set_child_subreaper(true)?;
                init(Layout { tmp: root.join("tmp"), root })
            })?
        }
    };
    wait_for_any_exit([&cell, supervisor], Duration::MAX);
    let ended = waitpid(cell.pid(), Some(WaitPidFlag::WNOHANG))?;
    // Namespaces end with init, and init with this process.
    if job.cast.isolation == Isolation::Subreaper {
        end_every_descendant()?;
    }
    process::exit(exit_code(ended)?)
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
fn watch(job: &Job, cell: &Process) -> io::Result<bool> {
    let seconds = f64::from(job.cast.manifest.deadlines.scenario_s) * job.cast.timeout_scale;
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
