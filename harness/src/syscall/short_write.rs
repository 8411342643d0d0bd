//! Carries out the first half of a held write, as the kernel may when room runs out or a signal comes.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use rustix::process::{PidfdGetfdFlags, pidfd_getfd};

use super::Caller;
use crate::cell::Process;

/// The most that is written: the room that a file can have left in its last block.
const BLOCK: usize = 4096;

/// Whether the call writes one buffer that has two halves.
pub fn can_be_halved(caller: &Caller) -> bool {
    [libc::SYS_write, libc::SYS_pwrite64].contains(&caller.call) && caller.arguments[2] > 1
}

/// A copy of the call's descriptor. It shares the position, which moves as if the caller had written.
pub fn descriptor_of(caller: &Caller) -> io::Result<File> {
    let status = procfs::process::Process::new(caller.thread).and_then(|thread| thread.status());
    let process = Process::open(status.map_err(io::Error::other)?.tgid)?;
    Ok(pidfd_getfd(&process, caller.integer(0), PidfdGetfdFlags::empty())?.into())
}

/// Gives the number of bytes that went to `file`.
pub fn write_half(caller: &Caller, mut file: File) -> io::Result<u16> {
    let [_, address, length, offset, ..] = caller.arguments;
    let bytes: [u8; BLOCK] = caller.memory(address)?;
    let half = &bytes[..BLOCK.min(length as usize / 2)];
    let is_positioned = caller.call == libc::SYS_pwrite64;
    Ok(if is_positioned { file.write_at(half, offset) } else { file.write(half) }? as u16)
}
