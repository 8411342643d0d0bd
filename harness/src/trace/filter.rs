//! The seccomp filter. It cannot see paths, so it hands over every call that may change a file.

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter,
};
use nix::errno::Errno;

use super::calls::{CALLS, Flags, Shape};

/// `AUDIT_ARCH_*`: the machine, marked as 64-bit and little-endian.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};

const ALLOW: sock_filter = instruction(BPF_RET, libc::SECCOMP_RET_ALLOW, 0);
const NOTIFY: sock_filter = instruction(BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0);

/// A jump goes on to the next instruction if its test holds, and else skips `skipped`.
const fn instruction(code: u32, k: u32, skipped: usize) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: skipped as u8, k }
}

const fn load(offset: usize) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0)
}

fn when(value: u32, block: Vec<sock_filter>) -> Vec<sock_filter> {
    [vec![instruction(BPF_JMP | BPF_JEQ, value, block.len())], block].concat()
}

fn program(architecture: u32) -> Vec<sock_filter> {
    let mut native = vec![load(offset_of!(seccomp_data, nr))];
    for (number, shape) in CALLS {
        let verdict = match shape {
            // Most opens only read.
            Shape::Open(_, Flags::Argument(flags)) => vec![
                load(offset_of!(seccomp_data, args) + 8 * flags),
                instruction(BPF_JMP | BPF_JSET, (libc::O_CREAT | libc::O_TRUNC) as u32, 1),
                NOTIFY,
                ALLOW,
            ],
            _ => vec![NOTIFY],
        };
        native.extend(when(*number as u32, verdict));
    }
    [vec![load(offset_of!(seccomp_data, arch))], when(architecture, native), vec![ALLOW]].concat()
}

/// Puts the calling thread alone under the filter, and gives the descriptor that reports its calls.
pub(super) fn install() -> io::Result<OwnedFd> {
    let mut program = program(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?);
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // Otherwise a signal could restart a call that was already counted.
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    nix::sys::prctl::set_no_new_privs()?;
    // SAFETY: the program outlives the call, which copies it.
    let listener =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
    let listener = Errno::result(listener)?;
    // SAFETY: the call has just made this descriptor, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
}
