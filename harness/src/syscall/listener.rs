//! A thread under a filter, and the listener that answers the calls of all that it starts.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::{Arc, mpsc};
use std::{io, mem, thread};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Caller;
use super::filter::{Filter, Foreign, Rule};

#[derive(Debug)]
pub enum Answer {
    Continue,
    /// The call is not made.
    Fail(Errno),
    /// The call is not made, and returns this count.
    Wrote(u16),
    /// The call is not made, and returns zero.
    Done,
    /// The call is not made, and returns a descriptor for this file.
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
    },
}

pub trait Inspector: Send + Sync {
    fn rules(&self) -> Vec<Rule>;

    /// The caller waits meanwhile, and so does every other. It is also asked about the calls that
    /// another inspector's rules hold.
    fn decide(&self, caller: &Caller) -> Answer;

    /// A signal reached a caller before the listener did, so its call was not made. Unless the
    /// handler asks for a restart, that caller gets `EINTR`.
    fn interrupted(&self) {}
}

type Work = Box<dyn FnOnce() + Send>;

/// It lives as long as this value, since a child may ask to die with the thread that started it.
pub struct HeldThread(mpsc::Sender<Work>);

impl HeldThread {
    /// A call goes on only if each of `inspectors`, asked in order, lets it.
    pub fn start(inspectors: Vec<Arc<dyn Inspector>>) -> io::Result<Self> {
        let mut rules: Vec<Rule> = inspectors.iter().flat_map(|one| one.rules()).collect();
        rules.push(Rule::hold(ROLL_CALL));
        let filter = Filter::new(&rules, Foreign::Allowed)?;
        let (installed, outcome) = mpsc::channel();
        let (sender, inbox) = mpsc::channel::<Work>();
        thread::spawn(move || {
            drop(installed.send(filter.listen()));
            inbox.into_iter().for_each(|work| work());
        });
        let listener = Arc::new(outcome.recv().map_err(io::Error::other)??);
        let (queue, received) = mpsc::channel();
        // A signal no longer interrupts a call once it is received, so receiving waits for no decision.
        thread::spawn(move || {
            std::iter::from_fn(|| receive(&listener)).try_for_each(|caller| queue.send(caller))
        });
        thread::spawn(move || serve(received, &inspectors));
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

    /// Returns once the inspectors know of every call that was made or interrupted before.
    pub fn catch_up(&self) -> io::Result<()> {
        // SAFETY: no kernel has a call of this number, so it does nothing.
        self.run(|| Ok(unsafe { libc::syscall(ROLL_CALL) })).map(drop)
    }
}

/// A call that only the listener hears of.
const ROLL_CALL: libc::c_long = 0x7263;

/// Nothing, once no thread is left under the filter.
fn receive(listener: &Arc<OwnedFd>) -> Option<Caller> {
    loop {
        // SAFETY: the structure holds only integers, and the kernel wants it zeroed.
        let mut notice: libc::seccomp_notif = unsafe { mem::zeroed() };
        let descriptor = listener.as_raw_fd();
        // SAFETY: this request fills in one `seccomp_notif`.
        let got = unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) };
        match Errno::result(got) {
            Ok(_) => return Some(Caller::new(&notice, listener.clone())),
            // A caller can be killed at any time.
            Err(Errno::ENOENT | Errno::EINTR) if !is_deserted(listener) => {}
            Err(_) => return None,
        }
    }
}

fn serve(received: mpsc::Receiver<Caller>, inspectors: &[Arc<dyn Inspector>]) {
    let mut next_id = None;
    for caller in received {
        // The kernel numbers the calls in a row, so a gap tells of those that never arrived.
        let due = next_id.replace(caller.id.wrapping_add(1)).unwrap_or(caller.id);
        if caller.id != due {
            inspectors.iter().for_each(|one| one.interrupted());
        }
        if caller.is_waiting() {
            let mut answers = inspectors.iter().map(|inspector| inspector.decide(&caller));
            let answer = answers.find(|answer| !matches!(answer, Answer::Continue));
            reply(&caller, answer.unwrap_or(Answer::Continue));
        }
    }
}

fn reply(caller: &Caller, answer: Answer) {
    let (outcome, flags) = match answer {
        Answer::Continue => (Ok(0), libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Answer::Fail(error) => (Err(error), 0),
        Answer::Wrote(count) => (Ok(count.into()), 0),
        Answer::Done => (Ok(0), 0),
        Answer::Opened { file, closes_on_exec } => (hand_over(caller, file, closes_on_exec), 0),
    };
    let (val, error) = outcome.map_or_else(|error| (0, -(error as i32)), |value| (value.into(), 0));
    let reply = libc::seccomp_notif_resp { id: caller.id, val, error, flags };
    // SAFETY: this request reads one `seccomp_notif_resp`. It fails if the caller has died.
    unsafe { libc::ioctl(caller.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &reply) };
}

/// Gives the descriptor's number in the caller, which then has the only copy.
fn hand_over(caller: &Caller, file: OwnedFd, closes_on_exec: bool) -> nix::Result<i32> {
    let request = libc::seccomp_notif_addfd {
        id: caller.id,
        flags: 0,
        srcfd: file.as_raw_fd().cast_unsigned(),
        newfd: 0,
        newfd_flags: if closes_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
    };
    let listener = caller.listener.as_raw_fd();
    // SAFETY: this request reads one `seccomp_notif_addfd`.
    Errno::result(unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) })
}

/// Whether no thread is left under the filter.
fn is_deserted(listener: &OwnedFd) -> bool {
    let mut events = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
    poll(&mut events, PollTimeout::ZERO).is_ok()
        && events[0].revents().is_some_and(|found| found.contains(PollFlags::POLLHUP))
}
