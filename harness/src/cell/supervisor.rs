//! The process that owns a cell, and outlives everything in it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, chown, fchown};
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::stat::{Mode, umask};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::sys::{prctl, wait};
use nix::unistd::{Pid, Uid, setsid};

use super::failure::doing;
use super::guard::{Guard, LateSockets};
use super::lookups::Lookups;
use super::mounts::Plan;
use super::namespaces::{self, die_with_parent, fork_into};
use super::users::{NOBODY, become_nobody};
use super::view::Pieces;
use super::{Isolation, Job, Layout, Process, Reaper, confine, descendants, wait_for_any_exit};
use crate::evidence::Recorder;
use crate::evidence::facts::{Conditions, Confined, Exit, Kept, Sweep};
use crate::project::{OwnedFolder, load_git};

/// A finished cell, as its init has it.
pub struct Cell {
    pub layout: Layout,
    pub recorder: Recorder,
    pub reaper: Reaper,
}

/// The supervisor's `main`. `play` runs inside the finished cell, as its init.
pub fn supervise(play: impl FnOnce(&Job, Cell) -> io::Result<()>) -> ExitCode {
    match own_cell(play) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn own_cell(play: impl FnOnce(&Job, Cell) -> io::Result<()>) -> io::Result<bool> {
    forget_the_caller()?;
    prctl::set_child_subreaper(true)?;
    load_git();
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let began = Instant::now();
    let mut job: Job = serde_json::from_str(&line)?;
    job.hidden.iter().for_each(|folder| job.installed.view.hide(folder));
    job.installed.view.hide_bound_sockets();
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
        let reaper = start_reaper(&job, &layout, &recorder)?;
        let cell = Cell { layout, recorder, reaper };
        if job.rehearsal { rehearse(&job, &cell) } else { play(&job, cell) }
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

fn start_reaper(job: &Job, layout: &Layout, recorder: &Recorder) -> io::Result<Reaper> {
    let mut reaper = Reaper::start();
    if job.conditions.isolation == Isolation::Subreaper {
        let (view, landlock) = (job.installed.view.clone(), confine::landlock_version());
        let guard = Guard::new(layout.root.clone(), view, landlock, recorder.clone());
        reaper = reaper.under(guard).map_err(doing("listen to system calls"))?;
        recorder.record(&Confined { landlock });
    }
    if job.conditions.isolation == Isolation::Namespaces {
        reaper.add_to_next_listener(LateSockets(job.installed.view.clone()));
    }
    if job.lists_lookups { reaper.under(Lookups::new(recorder.clone())) } else { Ok(reaper) }
}

/// The guard denies every call whose arguments the host does not let it read.
fn rehearse(job: &Job, Cell { layout, reaper, .. }: &Cell) -> io::Result<()> {
    if job.conditions.isolation != Isolation::Subreaper {
        return Ok(());
    }
    let (sender, exit) = mpsc::channel();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ": > file"]).current_dir(&layout.tmp).stderr(Stdio::piped());
    reaper.spawn(command, move |exit| _ = sender.send(exit))?;
    let blind = "the host does not let a process read its children's memory; \
        see `sysctl kernel.yama.ptrace_scope`";
    if exit.recv() == Ok(Exit::SUCCESS) { Ok(()) } else { Err(io::Error::other(blind)) }
}

/// With no folder to remove afterwards, no process needs to stay outside the namespaces.
fn own_cell_in_memory(job: &Job, init: impl FnOnce(Layout) -> io::Result<()>) -> io::Result<bool> {
    let as_nobody = hands_over(job);
    let plan = Plan::new(job.installed.view.pieces(as_nobody), None);
    let cell = namespaces::enter(&plan, as_nobody, init)?;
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
        && (job.conditions.isolation == Isolation::Namespaces || job.is_within_anyones_reach())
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
    let shown = job.installed.view.pieces(handed_over);
    let cell = match job.conditions.isolation {
        Isolation::Namespaces => {
            namespaces::enter(&Plan::new(shown, Some(root)), handed_over, init)
        }
        Isolation::Subreaper => stay_on_the_host(root, Some(shown), handed_over, init),
        Isolation::Unconfined => stay_on_the_host(root, None, handed_over, init),
    }?;
    wait_for_any_exit([&cell, supervisor], Duration::MAX);
    let ended = waitpid(cell.pid(), Some(WaitPidFlag::WNOHANG))?;
    // Namespaces end with init, and init with this process.
    if job.conditions.isolation != Isolation::Namespaces {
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
fn watch(job: &Job, cell: &Process) -> io::Result<bool> {
    let Conditions { manifest, timeout_scale, sweep, power_cuts, .. } = &job.conditions;
    // Each recovery has the time of a scenario.
    let points = if let Sweep::Replay(points) = sweep { points.len() } else { 1 };
    let recoveries = points * (1 + power_cuts.as_ref().map_or(0, Vec::len));
    let seconds = f64::from(manifest.deadlines.scenario_s) * timeout_scale * recoveries as f64;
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
