//! The system calls that change files, and which file a waiting call is about.

use std::io;
use std::path::{Component, Path, PathBuf};

use libc::c_long;

use super::filter::{Argument, Rule};
use super::{Caller, File};
pub use crate::evidence::facts::Call;

/// A call that is about to be made.
#[derive(Debug)]
pub struct Change {
    pub call: Call,
    /// For a rename or a link, the new name.
    pub path: PathBuf,
    /// The old name of a renamed file.
    pub from: Option<PathBuf>,
    /// It opens the file so that every write is synced.
    pub writes_through: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Flags {
    Argument(usize),
    /// The first field of the structure that this argument points to.
    Behind(usize),
    #[cfg(target_arch = "x86_64")]
    Creat,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Open(File, Flags),
    Rename(File, File),
    Plain(Call, File),
    Sync,
}

use File::{At, Descriptor};
use Shape::{Open, Plain, Rename};

pub(crate) const CALLS: &[(c_long, Shape)] = &[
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

impl Shape {
    /// Holds the call. Most opens only read, so an open is held only with one of `open_flags`.
    pub(crate) fn rule(self, call: c_long, open_flags: i32) -> Rule {
        match self {
            Open(_, Flags::Argument(index)) => {
                Rule::hold(call).when(Argument::HasAnyOf(index, open_flags))
            }
            _ => Rule::hold(call),
        }
    }
}

impl Flags {
    pub(crate) fn of(self, caller: &Caller) -> io::Result<i32> {
        Ok(match self {
            Self::Argument(index) => caller.integer(index),
            Self::Behind(index) => {
                u64::from_ne_bytes(caller.memory(caller.arguments[index])?) as i32
            }
            #[cfg(target_arch = "x86_64")]
            Self::Creat => libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC,
        })
    }
}

impl Change {
    /// They hold every call that may make a change.
    pub fn rules() -> Vec<Rule> {
        CALLS.iter().map(|(call, shape)| shape.rule(*call, libc::O_CREAT | libc::O_TRUNC)).collect()
    }

    /// What the call would change. `None` if nothing, as when it makes a folder that is there. An
    /// error if the kernel does not show the caller's memory or descriptors.
    pub fn of(caller: &Caller) -> io::Result<Option<Self>> {
        let Some(shape) = caller.find_in(CALLS) else { return Ok(None) };
        match Self::decode(caller, shape) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error),
            // With a bad descriptor or address the call fails too, and a dead caller makes none.
            other => Ok(other.ok().flatten()),
        }
    }

    fn decode(caller: &Caller, shape: Shape) -> io::Result<Option<Self>> {
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        let named = |file| caller.path(file).map(|path| without_dots(&path));
        let (mut from, mut flags) = (None, 0);
        let (call, path) = match shape {
            Shape::Sync => (Call::Sync, PathBuf::from("/")),
            Plain(call, file) => (call, named(file)?),
            Rename(old, new) => {
                from = Some(named(old)?);
                (Call::Rename, named(new)?)
            }
            Open(file, place) => {
                flags = place.of(caller)?;
                let path = named(file)?;
                (if exists(&path) { Call::Truncate } else { Call::Create }, path)
            }
        };
        let changes = match (shape, call) {
            (Open(..), Call::Truncate) => flags & libc::O_TRUNC != 0 && flags & libc::O_EXCL == 0,
            (Open(..), _) => flags & libc::O_CREAT != 0 && path.parent().is_some_and(exists),
            (_, Call::Mkdir | Call::Link) => !exists(&path) && path.parent().is_some_and(exists),
            _ => exists(from.as_ref().unwrap_or(&path)),
        };
        let writes_through = flags & libc::O_DSYNC != 0;
        Ok(changes.then_some(Self { call, path, from, writes_through }))
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}
