//! Stops a program just before each system call that changes a file, by seccomp user notification.
//! Unlike ptrace, that leaves every exit status to the cell's one reaper.

mod calls;
mod filter;
mod name;
mod plan;

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::mpsc;
use std::{io, mem, thread};

use nix::errno::Errno;

pub use calls::{Call, Change};
pub use name::Namer;
pub use plan::{Point, Sweep};

type Work = Box<dyn FnOnce() + Send>;

/// A thread under the filter, which every process that it starts inherits. It lives as long as
/// this value, since a child may ask to die with the thread that started it.
pub struct Tracer(mpsc::Sender<Work>);

impl Tracer {
    /// Each caller waits until `before` has returned, so one that is killed there never makes its
    /// call. `before` gets an error for a call whose file the kernel would not show.
    pub fn start(mut before: impl FnMut(io::Result<Change>) + Send + 'static) -> io::Result<Self> {
        let (installed, outcome) = mpsc::channel();
        let (sender, inbox) = mpsc::channel::<Work>();
        thread::spawn(move || {
            drop(installed.send(filter::install()));
            inbox.into_iter().for_each(|work| work());
        });
        let listener = outcome.recv().map_err(io::Error::other)??;
        thread::spawn(move || while serve_one(&listener, &mut before).is_ok() {});
        Ok(Self(sender))
    }

    /// Does `work` under the filter.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (done, result) = mpsc::channel();
        drop(self.0.send(Box::new(move || drop(done.send(work())))));
        result.recv().map_err(io::Error::other)?
    }
}

fn serve_one(listener: &OwnedFd, before: &mut impl FnMut(io::Result<Change>)) -> nix::Result<()> {
    let listener = listener.as_raw_fd();
    // SAFETY: the structure holds only integers, and the kernel wants it zeroed.
    let mut notice: libc::seccomp_notif = unsafe { mem::zeroed() };
    // SAFETY: this request fills in one `seccomp_notif`.
    let got = unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) };
    match Errno::result(got) {
        // A caller can be killed at any time.
        Err(Errno::ENOENT | Errno::EINTR) => return Ok(()),
        other => other?,
    };
    calls::decode(&notice).transpose().into_iter().for_each(before);
    let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
    let reply = libc::seccomp_notif_resp { id: notice.id, val: 0, error: 0, flags };
    // SAFETY: this request reads one `seccomp_notif_resp`. It fails if the caller has died.
    unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &reply) };
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    use super::*;

    /// The changes that a shell script makes, if it is killed at the first call of a kind.
    fn changes(script: &'static str, fatal: Option<Call>) -> (Vec<String>, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let (root, (sender, seen)) = (folder.path().canonicalize().unwrap(), mpsc::channel());
        let watched = root.clone();
        let tracer = Tracer::start(move |change| {
            let Ok(Change { call, path, thread, .. }) = change else { return };
            let Ok(file) = path.strip_prefix(&watched) else { return };
            sender.send(format!("{call} {}", file.display())).unwrap();
            if Some(call) == fatal {
                kill(Pid::from_raw(thread), Signal::SIGKILL).unwrap();
            }
        });
        let shell = move || Command::new("sh").args(["-c", script]).current_dir(root).status();
        tracer.unwrap().run(shell).unwrap();
        (seen.try_iter().collect(), folder)
    }

    #[test]
    fn each_change_is_seen_and_a_call_that_changes_nothing_is_not() {
        let script =
            "mkdir d; mkdir -p d; echo 1 >d/a; echo 2 >>d/a; echo 3 >./d/../d/a; cat d/a >/dev/null
            mv d/a b; ln b c; sync c; rm c; rm -f c";
        let due = "mkdir d, create d/a, write d/a, write d/a, truncate d/a, write d/a, rename b, \
            link c, fsync c, unlink c";
        assert_eq!(changes(script, None).0.join(", "), due);
    }

    #[test]
    fn a_killed_caller_never_makes_its_call() {
        let (_, folder) = changes("echo lost >file", Some(Call::Write));
        assert_eq!(std::fs::read(folder.path().join("file")).unwrap(), b"");
    }
}
