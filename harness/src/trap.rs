//! Catches a program at an exact point by what it does to files. Both traps are the kernel's own,
//! so they need no tracing and nothing from the program.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::path::Path;

use libc::c_int;
use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use nix::unistd::Pid;

/// From `<fcntl.h>`; the `libc` crate lacks it.
const F_SETSIG: c_int = 10;

/// A file lease: whoever opens the file waits until this is dropped, or for the kernel's
/// `lease-break-time`, 45 s by default. That goes for this process too.
pub struct FileLease(File);

impl FileLease {
    pub fn take(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        // The kernel announces a visitor with a signal. This one is ignored by default.
        control(&file, F_SETSIG, libc::SIGURG)?;
        control(&file, libc::F_SETLEASE, libc::F_WRLCK)?;
        Ok(Self(file))
    }

    /// Whether somebody has tried to open the file.
    pub fn is_awaited(&self) -> bool {
        control(&self.0, libc::F_GETLEASE, 0).is_ok_and(|lease| lease != libc::F_WRLCK)
    }
}

/// Kills a process group at the first of some events in a folder. The kernel sends the signal from
/// within the system call that causes the event, so the caller makes no further one.
pub struct Tripwire {
    _watch: Inotify,
}

impl Tripwire {
    pub fn arm(path: &Path, events: AddWatchFlags, group: Pid) -> io::Result<Self> {
        let watch = Inotify::init(InitFlags::IN_CLOEXEC)?;
        control(&watch, libc::F_SETOWN, -group.as_raw())?;
        control(&watch, F_SETSIG, libc::SIGKILL)?;
        control(&watch, libc::F_SETFL, libc::O_ASYNC)?;
        watch.add_watch(path, events)?;
        Ok(Self { _watch: watch })
    }
}

fn control(file: &impl AsFd, command: c_int, argument: c_int) -> io::Result<c_int> {
    // SAFETY: the descriptor is open, and each command used here takes an integer.
    Ok(Errno::result(unsafe { libc::fcntl(file.as_fd().as_raw_fd(), command, argument) })?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::Command;
    use std::{fs, thread};

    use super::*;

    #[test]
    fn a_program_waits_for_the_lease_and_dies_at_the_wire() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name| folder.path().join(name);
        fs::write(file("lease"), "").unwrap();
        // A child that another test is starting holds the written file until its exec.
        let lease = (0..100_000).find_map(|_| FileLease::take(&file("lease")).ok()).unwrap();
        assert!(!lease.is_awaited());
        let mut shell = Command::new("sh");
        shell.args(["-c", ": <lease; : >first; : >second"]).current_dir(&folder).process_group(0);
        let mut child = shell.spawn().unwrap();
        while !lease.is_awaited() {
            thread::yield_now();
        }
        assert!(!file("first").exists());
        let group = Pid::from_raw(child.id().cast_signed());
        let _wire = Tripwire::arm(folder.path(), AddWatchFlags::IN_CREATE, group).unwrap();
        drop(lease);
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));
        assert_eq!([file("first").exists(), file("second").exists()], [true, false]);
    }
}
