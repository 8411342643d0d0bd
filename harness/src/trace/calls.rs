//! The system calls that change files, and which file a waiting call is about.

use std::ffi::{CStr, OsStr};
use std::fs;
use std::io::{self, IoSliceMut};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use libc::c_long;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

/// What a system call does, whichever of its variants was used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Call {
    Create,
    Mkdir,
    Write,
    Truncate,
    Rename,
    Link,
    Unlink,
    Fsync,
    /// Of a whole file system. Its path is `/`.
    Sync,
}

crate::display_as_serialized!(Call);

/// A call that is about to be made.
#[derive(Debug)]
pub struct Change {
    pub thread: i32,
    pub call: Call,
    /// For a rename or a link, the new name.
    pub path: PathBuf,
    /// The old name of a renamed file.
    pub from: Option<PathBuf>,
    /// It opens the file so that every write is synced.
    pub writes_through: bool,
}

/// How a call names a file, by the positions of its arguments.
#[derive(Clone, Copy)]
pub(super) enum File {
    Descriptor(usize),
    /// A folder's descriptor, and then a path.
    At(usize),
    Path(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Flags {
    Argument(usize),
    /// The first field of the structure that this argument points to.
    Behind(usize),
    #[cfg(target_arch = "x86_64")]
    Creat,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Open(File, Flags),
    Rename(File, File),
    Plain(Call, File),
    Sync,
}

use File::{At, Descriptor};
use Shape::{Open, Plain, Rename};

pub(super) const CALLS: &[(c_long, Shape)] = &[
    (libc::SYS_write, Plain(Call::Write, Descriptor(0))),
    (libc::SYS_writev, Plain(Call::Write, Descriptor(0))),
    (libc::SYS_pwrite64, Plain(Call::Write, Descriptor(0))),
    (libc::SYS_pwritev, Plain(Call::Write, Descriptor(0))),
    (libc::SYS_pwritev2, Plain(Call::Write, Descriptor(0))),
    (libc::SYS_copy_file_range, Plain(Call::Write, Descriptor(2))),
    (libc::SYS_openat, Open(At(0), Flags::Argument(2))),
    (libc::SYS_openat2, Open(At(0), Flags::Behind(2))),
    (libc::SYS_truncate, Plain(Call::Truncate, File::Path(0))),
    (libc::SYS_ftruncate, Plain(Call::Truncate, Descriptor(0))),
    (libc::SYS_fallocate, Plain(Call::Truncate, Descriptor(0))),
    (libc::SYS_renameat, Rename(At(0), At(2))),
    (libc::SYS_renameat2, Rename(At(0), At(2))),
    (libc::SYS_linkat, Plain(Call::Link, At(2))),
    (libc::SYS_symlinkat, Plain(Call::Link, At(1))),
    (libc::SYS_mkdirat, Plain(Call::Mkdir, At(0))),
    (libc::SYS_unlinkat, Plain(Call::Unlink, At(0))),
    (libc::SYS_fsync, Plain(Call::Fsync, Descriptor(0))),
    (libc::SYS_fdatasync, Plain(Call::Fsync, Descriptor(0))),
    (libc::SYS_sync, Shape::Sync),
    (libc::SYS_syncfs, Shape::Sync),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_sendfile, Plain(Call::Write, Descriptor(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Open(File::Path(0), Flags::Argument(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, Open(File::Path(0), Flags::Creat)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Rename(File::Path(0), File::Path(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, Plain(Call::Link, File::Path(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Plain(Call::Link, File::Path(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Plain(Call::Mkdir, File::Path(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Plain(Call::Unlink, File::Path(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Plain(Call::Unlink, File::Path(0))),
];

/// What the call would change. `None` if nothing, as when it makes a folder that is there.
pub(super) fn decode(notice: &libc::seccomp_notif) -> io::Result<Option<Change>> {
    let known = CALLS.iter().find(|(number, _)| *number == c_long::from(notice.data.nr));
    let Some((_, shape)) = known else { return Ok(None) };
    match (Caller { thread: notice.pid.cast_signed(), arguments: notice.data.args }).change(*shape)
    {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error),
        // With a bad descriptor or address the call fails too, and a dead caller makes none.
        other => Ok(other.ok().flatten()),
    }
}

struct Caller {
    thread: i32,
    arguments: [u64; 6],
}

impl Caller {
    fn change(&self, shape: Shape) -> io::Result<Option<Change>> {
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        let (mut from, mut flags) = (None, 0);
        let (call, path) = match shape {
            Shape::Sync => (Call::Sync, PathBuf::from("/")),
            Plain(call, file) => (call, self.file(file)?),
            Rename(old, new) => {
                from = Some(self.file(old)?);
                (Call::Rename, self.file(new)?)
            }
            Open(file, place) => {
                flags = self.flags(place)?;
                let path = self.file(file)?;
                (if exists(&path) { Call::Truncate } else { Call::Create }, path)
            }
        };
        let changes = match (shape, call) {
            (Open(..), Call::Truncate) => flags & libc::O_TRUNC != 0 && flags & libc::O_EXCL == 0,
            (Open(..), _) => flags & libc::O_CREAT != 0 && path.parent().is_some_and(exists),
            (_, Call::Mkdir | Call::Link) => !exists(&path) && path.parent().is_some_and(exists),
            _ => exists(from.as_ref().unwrap_or(&path)),
        };
        let (thread, writes_through) = (self.thread, flags & libc::O_DSYNC != 0);
        Ok(changes.then_some(Change { thread, call, path, from, writes_through }))
    }

    fn flags(&self, place: Flags) -> io::Result<i32> {
        Ok(match place {
            Flags::Argument(index) => self.arguments[index] as i32,
            Flags::Behind(index) => u64::from_ne_bytes(self.memory(index)?) as i32,
            #[cfg(target_arch = "x86_64")]
            Flags::Creat => libc::O_CREAT | libc::O_TRUNC,
        })
    }

    fn file(&self, file: File) -> io::Result<PathBuf> {
        let (folder, index) = match file {
            Descriptor(index) => return self.descriptor(self.arguments[index] as i32),
            At(index) => (self.arguments[index] as i32, index + 1),
            File::Path(index) => (libc::AT_FDCWD, index),
        };
        let bytes: [u8; libc::PATH_MAX as usize] = self.memory(index)?;
        let name = CStr::from_bytes_until_nul(&bytes).map_err(io::Error::other)?;
        let name = Path::new(OsStr::from_bytes(name.to_bytes()));
        let mut path = if name.is_absolute() { PathBuf::new() } else { self.descriptor(folder)? };
        for part in name.components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                other => path.push(other),
            }
        }
        Ok(path)
    }

    fn descriptor(&self, number: i32) -> io::Result<PathBuf> {
        let link = if number == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{number}") };
        fs::read_link(format!("/proc/{}/{link}", self.thread))
    }

    /// What an argument points to, with zeroes for what is not mapped.
    fn memory<const LENGTH: usize>(&self, index: usize) -> io::Result<[u8; LENGTH]> {
        let mut bytes = [0; LENGTH];
        let remote = RemoteIoVec { base: self.arguments[index] as usize, len: LENGTH };
        process_vm_readv(
            Pid::from_raw(self.thread),
            &mut [IoSliceMut::new(&mut bytes)],
            &[remote],
        )?;
        Ok(bytes)
    }
}
