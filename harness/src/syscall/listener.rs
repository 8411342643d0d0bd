//! A thread under a filter, and the listener that answers the calls of all that it starts.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::{Arc, mpsc};
use std::{io, mem, thread};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Caller;
use super::filter::{Filter, Foreign, Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Continue,
    /// The call is not made.
    Fail(Errno),
    /// The call is not made, and returns zero.
    Done,
}

pub trait Inspector: Send + Sync {
    fn rules(&self) -> Vec<Rule>;

    /// The caller waits meanwhile, and so does every other. It is also asked about the calls that
    /// another inspector's rules hold.
    fn decide(&self, caller: &Caller) -> Answer;
}

type Work = Box<dyn FnOnce() + Send>;

/// It lives as long as this value, since a child may ask to die with the thread that started it.
pub struct HeldThread(mpsc::Sender<Work>);

impl HeldThread {
    /// A call goes on only if each of `inspectors`, asked in order, lets it.
    pub fn start(inspectors: Vec<Arc<dyn Inspector>>) -> io::Result<Self> {
        let rules: Vec<Rule> = inspectors.iter().flat_map(|one| one.rules()).collect();
        let filter = Filter::new(&rules, Foreign::Allowed)?;
        let (installed, outcome) = mpsc::channel();
        let (sender, inbox) = mpsc::channel::<Work>();
        thread::spawn(move || {
            drop(installed.send(filter.listen()));
            inbox.into_iter().for_each(|work| work());
        });
        let listener = outcome.recv().map_err(io::Error::other)??;
        thread::spawn(move || while serve_one(&listener, &inspectors).is_ok() {});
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

fn serve_one(listener: &OwnedFd, inspectors: &[Arc<dyn Inspector>]) -> nix::Result<()> {
    let descriptor = listener.as_raw_fd();
    // SAFETY: the structure holds only integers, and the kernel wants it zeroed.
    let mut notice: libc::seccomp_notif = unsafe { mem::zeroed() };
    // SAFETY: this request fills in one `seccomp_notif`.
    let got = unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) };
    match Errno::result(got) {
        // A caller can be killed at any time.
        Err(Errno::ENOENT | Errno::EINTR) if !is_deserted(listener) => return Ok(()),
        other => other?,
    };
    let (thread, call) = (notice.pid.cast_signed(), notice.data.nr.into());
    let caller = Caller { thread, call, arguments: notice.data.args };
    let mut answers = inspectors.iter().map(|inspector| inspector.decide(&caller));
    let (error, flags) = match answers.find(|answer| *answer != Answer::Continue) {
        Some(Answer::Fail(error)) => (-(error as i32), 0),
        Some(_) => (0, 0),
        None => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
    };
    let reply = libc::seccomp_notif_resp { id: notice.id, val: 0, error, flags };
    // SAFETY: this request reads one `seccomp_notif_resp`. It fails if the caller has died.
    unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SEND, &reply) };
    Ok(())
}

/// Whether no thread is left under the filter.
fn is_deserted(listener: &OwnedFd) -> bool {
    let mut events = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
    poll(&mut events, PollTimeout::ZERO).is_ok()
        && events[0].revents().is_some_and(|found| found.contains(PollFlags::POLLHUP))
}
