//! The process that owns a cell from outside, and outlives everything in it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, chown, fchown};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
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
    let began = Instant::now();
    forget_the_caller()?;
    prctl::set_child_subreaper(true)?;
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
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
    let supervisor = Process::open(Pid::this().as_raw())?;
    let outcome =
        fork_into(|| enter(&job, on_disk, &supervisor, init)).and_then(|cell| watch(&job, &cell));
    end_every_descendant()?;
    match folder {
        Some(folder) if job.keep => drop(folder.keep()?),
        Some(folder) => folder.remove()?,
        None => {}
    }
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

fn enter(
    job: &Job,
    folder: Option<&Path>,
    supervisor: &Process,
    init: impl FnOnce(Layout) -> io::Result<()>,
) -> io::Result<()> {
    // Without mounts, root can hand the cell to nobody only if nobody can reach all it needs.
    let hands_over = Uid::effective().is_root()
        && (job.cast.isolation == Isolation::Namespaces || job.is_within_anyones_reach());
    // In a container, that user may not exist. Giving it a file of no importance tells.
    let handed_over = hands_over && fchown(io::stderr(), Some(NOBODY), Some(NOBODY)).is_ok();
    let root = folder.map(|folder| make_root(folder, handed_over)).transpose()?;

    match (job.cast.isolation, root) {
        (Isolation::Subreaper, Some(root)) => {
            if handed_over {
                become_nobody()?;
            }
            prctl::set_child_subreaper(true)?;
            let layout = Layout { tmp: root.join("tmp"), root };
            // No namespace ends with this process, so it stays outside too, in case the
            // supervisor is killed.
            let cell = fork_into(|| {
                die_with_parent()?;
                prctl::set_child_subreaper(true)?;
                init(layout)
            })?;
            wait_for_any_exit([&cell, supervisor], Duration::MAX);
            let ended = waitpid(cell.pid(), Some(WaitPidFlag::WNOHANG))?;
            end_every_descendant()?;
            namespaces::end_like(ended)
        }
        (_, root) => namespaces::enter(job, root, handed_over, init),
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
    // A cell that failed has said why on stderr.
    Ok(matches!(waitpid(cell.pid(), None)?, WaitStatus::Exited(_, 0)))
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
