//! The system calls that change files, and which file a waiting call is about.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use libc::c_long;
use procfs::process::{MMPermissions, MMapPath};

use super::filter::{Argument, Rule};
use super::{Caller, File, Handle, Last};
pub use crate::evidence::facts::Call;

/// A call that is about to be made.
#[derive(Debug)]
pub struct Change {
    pub call: Call,
    /// With all links on the way resolved. For a rename or a link, the new name.
    pub path: PathBuf,
    /// The file as it is before the call, if there is one. For a rename or a hard link, the one
    /// that gets the new name; for a sync of one file system, any file in that.
    pub file: Option<Handle>,
    /// It is a write that returns only once it is synced.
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
    HardLink(File, File),
    Plain(Call, File),
    /// To the descriptor at this position.
    Write(usize),
    /// An `ioctl`, which may give a file the blocks of another.
    Reflink,
    SyncMapping,
    /// Of one file system, or of all.
    Sync(Option<File>),
}

use File::{At, Descriptor};
use Shape::{HardLink, Open, Plain, Rename, Write};

const REFLINKS: [i32; 2] = [libc::FICLONE as i32, libc::FICLONERANGE as i32];

pub(crate) const CALLS: &[(c_long, Shape)] = &[
    (libc::SYS_write, Write(0)),
    (libc::SYS_writev, Write(0)),
    (libc::SYS_pwrite64, Write(0)),
    (libc::SYS_pwritev, Write(0)),
    (libc::SYS_pwritev2, Write(0)),
    (libc::SYS_sendfile, Write(0)),
    (libc::SYS_copy_file_range, Write(2)),
    (libc::SYS_splice, Write(2)),
    (libc::SYS_ioctl, Shape::Reflink),
    (libc::SYS_openat, Open(At(0), Flags::Argument(2))),
    (libc::SYS_openat2, Open(At(0), Flags::Behind(2))),
    (libc::SYS_truncate, Plain(Call::Truncate, File::Path(0))),
    (libc::SYS_ftruncate, Plain(Call::Truncate, Descriptor(0))),
    (libc::SYS_fallocate, Plain(Call::Truncate, Descriptor(0))),
    (libc::SYS_renameat, Rename(At(0), At(2))),
    (libc::SYS_renameat2, Rename(At(0), At(2))),
    (libc::SYS_linkat, HardLink(At(0), At(2))),
    (libc::SYS_symlinkat, Plain(Call::Link, At(1))),
    (libc::SYS_mkdirat, Plain(Call::Mkdir, At(0))),
    (libc::SYS_unlinkat, Plain(Call::Unlink, At(0))),
    (libc::SYS_fsync, Plain(Call::Fsync, Descriptor(0))),
    (libc::SYS_fdatasync, Plain(Call::Fsync, Descriptor(0))),
    (libc::SYS_msync, Shape::SyncMapping),
    (libc::SYS_sync, Shape::Sync(None)),
    (libc::SYS_syncfs, Shape::Sync(Some(Descriptor(0)))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Open(File::Path(0), Flags::Argument(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, Open(File::Path(0), Flags::Creat)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Rename(File::Path(0), File::Path(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, HardLink(File::Path(0), File::Path(1))),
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
    pub(crate) fn rules(self, call: c_long, open_flags: i32) -> Vec<Rule> {
        let when = |test| Rule::hold(call).when(test);
        match self {
            Open(_, Flags::Argument(index)) => vec![when(Argument::HasAnyOf(index, open_flags))],
            Self::Reflink => REFLINKS.map(|request| when(Argument::Is(1, request))).to_vec(),
            Self::SyncMapping => vec![when(Argument::HasAnyOf(2, libc::MS_SYNC))],
            _ => vec![Rule::hold(call)],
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
        let changing = libc::O_CREAT | libc::O_TRUNC;
        CALLS.iter().flat_map(|(call, shape)| shape.rules(*call, changing)).collect()
    }

    /// What the call would change. `None` if nothing, as when it makes a folder that is there. An
    /// error if the kernel does not show the caller's memory or descriptors.
    pub fn of(caller: &Caller) -> io::Result<Option<Self>> {
        let Some(shape) = caller.find_in(CALLS) else { return Ok(None) };
        match Self::decode(caller, shape) {
            Err(_) if caller.is_hidden() => Err(io::ErrorKind::PermissionDenied.into()),
            // With a bad descriptor, address or path the call fails too.
            other => Ok(other.ok().flatten()),
        }
    }

    fn decode(caller: &Caller, shape: Shape) -> io::Result<Option<Self>> {
        let is_free = |file| caller.open(file, Last::Link).is_err();
        let naming = |call, new, file| {
            Ok(Some(Self { call, path: new_name(caller, new)?, file, writes_through: false }))
        };
        match shape {
            Write(index) => {
                let change = Self::to(Call::Write, caller.open(Descriptor(index), Last::Target)?)?;
                let Some(change) = change else { return Ok(None) };
                let once = libc::RWF_SYNC | libc::RWF_DSYNC;
                let writes_through = caller.details_of(index, "flags", 8)? as i32 & libc::O_DSYNC
                    != 0
                    || caller.call == libc::SYS_pwritev2 && caller.integer(5) & once != 0;
                Ok(Some(Self { writes_through, ..change }))
            }
            Shape::Reflink if REFLINKS.contains(&caller.integer(1)) => {
                Self::to(Call::Write, caller.open(Descriptor(0), Last::Target)?)
            }
            Shape::SyncMapping if caller.integer(2) & libc::MS_SYNC != 0 => {
                mapped_file(caller)?.map_or(Ok(None), |(file, _)| Self::to(Call::Fsync, file))
            }
            Shape::Reflink | Shape::SyncMapping => Ok(None),
            Shape::Sync(file) => {
                let file = file.map(|file| caller.open(file, Last::Target)).transpose()?;
                Ok(Some(Self { call: Call::Sync, path: "/".into(), file, writes_through: false }))
            }
            Rename(old, new) => naming(Call::Rename, new, Some(caller.open(old, Last::Link)?)),
            HardLink(old, new) if is_free(new) => {
                naming(Call::Link, new, Some(caller.open(old, Last::Target)?))
            }
            Plain(call @ (Call::Mkdir | Call::Link), new) if is_free(new) => {
                naming(call, new, None)
            }
            HardLink(..) | Plain(Call::Mkdir | Call::Link, _) => Ok(None),
            Plain(Call::Unlink, file) => Self::to(Call::Unlink, caller.open(file, Last::Link)?),
            Plain(call, file) => Self::to(call, caller.open(file, Last::Target)?),
            Open(file, flags) => match (caller.open(file, Last::Target), flags.of(caller)?) {
                (Ok(found), flags) if flags & (libc::O_TRUNC | libc::O_EXCL) == libc::O_TRUNC => {
                    Self::to(Call::Truncate, found)
                }
                (Err(_), flags) if flags & libc::O_CREAT != 0 => naming(Call::Create, file, None),
                _ => Ok(None),
            },
        }
    }

    /// Nothing for a pipe, a socket or a device, unless it loses its name.
    fn to(call: Call, file: Handle) -> io::Result<Option<Self>> {
        if !file.found.is_file() && !file.found.is_dir() && call != Call::Unlink {
            return Ok(None);
        }
        Ok(Some(Self { call, path: file.path()?, file: Some(file), writes_through: false }))
    }

    /// Whether it is about a file that no folder lists.
    pub fn is_nameless(&self) -> bool {
        self.call != Call::Link && self.file.as_ref().is_some_and(|file| file.found.nlink() == 0)
    }
}

/// A name that is about to be made, with the links on the way to it resolved.
pub(super) fn new_name(caller: &Caller, file: File) -> io::Result<PathBuf> {
    let (from, name) = caller.name(file)?;
    let (folder, last) = name.parent().zip(name.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(caller.open_from(from, folder, Last::Target)?.path()?.join(last))
}

/// The file behind the shared mapping at the call's first argument, and the offset there.
pub(super) fn mapped_file(caller: &Caller) -> io::Result<Option<(Handle, u64)>> {
    let address = caller.arguments[0];
    let maps = procfs::process::Process::new(caller.thread).and_then(|process| process.maps());
    let mut maps = maps.map_err(io::Error::other)?.into_iter();
    let found = maps.find(|map| (map.address.0..map.address.1).contains(&address));
    let Some(map) = found.filter(|map| map.perms.contains(MMPermissions::SHARED)) else {
        return Ok(None);
    };
    let MMapPath::Path(path) = &map.pathname else { return Ok(None) };
    let file = caller.open_from(libc::AT_FDCWD, path, Last::Target)?;
    Ok(Some((file, map.offset + (address - map.address.0))))
}
