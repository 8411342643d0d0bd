//! Seccomp filters. A filter sees a call's number and arguments, and nothing that they point to.

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_long, c_ulong, seccomp_data,
    sock_filter,
};
use nix::errno::Errno;

/// `AUDIT_ARCH_*`: the machine, marked as 64-bit and little-endian.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
/// Marks the x32 calls, which have numbers of their own under the same architecture.
const X32: u32 = 0x4000_0000;

/// A test of the argument at a position: of its sign, or else of its low 32 bits.
#[derive(Clone, Copy)]
pub enum Argument {
    Is(usize, i32),
    IsNot(usize, i32),
    HasAnyOf(usize, i32),
    IsNegative(usize),
}

/// What becomes of a call whose arguments pass all the tests. The first rule that fits decides.
#[derive(Clone)]
pub struct Rule {
    call: c_long,
    tests: Vec<Argument>,
    action: u32,
}

impl Rule {
    /// The call waits for the listener.
    pub fn hold(call: c_long) -> Self {
        Self { call, tests: Vec::new(), action: libc::SECCOMP_RET_USER_NOTIF }
    }

    pub fn fail(call: c_long, error: Errno) -> Self {
        Self { call, tests: Vec::new(), action: libc::SECCOMP_RET_ERRNO | error as u32 }
    }

    /// The call does nothing, and returns zero.
    pub fn skip(call: c_long) -> Self {
        Self { call, tests: Vec::new(), action: libc::SECCOMP_RET_ERRNO }
    }

    #[must_use]
    pub fn when(mut self, test: Argument) -> Self {
        self.tests.push(test);
        self
    }

    fn instructions(&self) -> Vec<sock_filter> {
        let argument = |index: usize| offset_of!(seccomp_data, args) + 8 * index;
        let tested = self.tests.iter().fold(vec![give(self.action)], |rest, test| match *test {
            Argument::Is(index, value) => only_if(argument(index), BPF_JEQ, value as u32, rest),
            Argument::IsNot(index, value) => unless(argument(index), value as u32, rest),
            Argument::HasAnyOf(index, bits) => {
                only_if(argument(index), BPF_JSET, bits as u32, rest)
            }
            Argument::IsNegative(index) => only_if(argument(index) + 4, BPF_JSET, 1 << 31, rest),
        });
        only_if(offset_of!(seccomp_data, nr), BPF_JEQ, self.call as u32, tested)
    }
}

/// What becomes of the calls of another architecture, which no rule would recognise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Foreign {
    Allowed,
    Refused,
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}

fn only_if(offset: usize, test: u32, value: u32, block: Vec<sock_filter>) -> Vec<sock_filter> {
    let load =
        sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 };
    let jump =
        sock_filter { code: (BPF_JMP | test) as u16, jt: 0, jf: block.len() as u8, k: value };
    [vec![load, jump], block].concat()
}

fn unless(offset: usize, value: u32, block: Vec<sock_filter>) -> Vec<sock_filter> {
    let mut program = only_if(offset, BPF_JEQ, value, block);
    (program[1].jt, program[1].jf) = (program[1].jf, 0);
    program
}

/// A compiled filter. Installing it allocates nothing, so that can be done between fork and exec.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn new(rules: &[Rule], foreign: Foreign) -> io::Result<Self> {
        let architecture = ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?;
        let other = vec![give(match foreign {
            Foreign::Allowed => libc::SECCOMP_RET_ALLOW,
            Foreign::Refused => libc::SECCOMP_RET_ERRNO | Errno::ENOSYS as u32,
        })];
        let mut program = unless(offset_of!(seccomp_data, arch), architecture, other.clone());
        program.extend(only_if(offset_of!(seccomp_data, nr), BPF_JSET, X32, other));
        program.extend(rules.iter().flat_map(Rule::instructions));
        program.push(give(libc::SECCOMP_RET_ALLOW));
        Ok(Self(program))
    }

    /// Puts the calling thread under it, and all that the thread starts from now on.
    pub fn install(&self) -> io::Result<()> {
        self.install_with(0).map(drop)
    }

    /// The same, and gives the descriptor that reports the calls which are held.
    pub(super) fn listen(&self) -> io::Result<OwnedFd> {
        // Otherwise a signal could restart a call that was already counted.
        let flags =
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        let listener = self.install_with(flags)?;
        // SAFETY: the call has just made this descriptor, and nothing else owns it.
        Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
    }

    fn install_with(&self, flags: c_ulong) -> io::Result<c_long> {
        let program =
            libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        nix::sys::prctl::set_no_new_privs()?;
        // SAFETY: the program outlives the call, which only copies it.
        let outcome = unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        };
        Ok(Errno::result(outcome)?)
    }
}
