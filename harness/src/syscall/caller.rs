//! A thread that is held in a call, and what its arguments stand for.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libc::c_long;
use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use rustix::fs::{Mode, OFlags, ResolveFlags, open, openat2};

use super::Handle;

/// The kernel refuses a longer argument, and a longer command line.
const ARGUMENT_LIMIT: usize = 2 << 20;
const COMMAND_LINE_LIMIT: usize = 6 << 20;
/// Most strings are short. It divides every page size, so a piece is mapped as a whole or not at all.
const PIECE: usize = 512;

/// Names that mean another file to each process, and where the caller's is in `/proc`.
const OWN_NAMES: [(&str, &str); 6] = [
    ("/proc/self", ""),
    ("/proc/thread-self", ""),
    ("/dev/fd", "fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

pub struct Caller {
    pub thread: i32,
    pub call: c_long,
    pub arguments: [u64; 6],
    pub(super) id: u64,
    pub(super) listener: Arc<OwnedFd>,
}

/// How a call names a file, by the positions of its arguments.
#[derive(Clone, Copy)]
pub enum File {
    Descriptor(usize),
    /// A folder's descriptor, and then a path. With no path, the descriptor's own file.
    At(usize),
    Path(usize),
}

/// What a name stands for if it is that of a symbolic link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Last {
    Target,
    Link,
}

impl Caller {
    pub(super) fn new(notice: &libc::seccomp_notif, listener: Arc<OwnedFd>) -> Self {
        let (thread, call) = (notice.pid.cast_signed(), notice.data.nr.into());
        Self { thread, call, arguments: notice.data.args, id: notice.id, listener }
    }

    /// False once it was killed.
    pub fn is_waiting(&self) -> bool {
        let listener = self.listener.as_raw_fd();
        // SAFETY: this request reads one integer.
        unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &self.id) == 0 }
    }

    /// Whether the kernel keeps its memory or its descriptors from this process.
    pub fn is_hidden(&self) -> bool {
        let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        let memory = self.memory::<1>(0).map(drop);
        let descriptors = fs::read_dir(self.in_proc("fd")).map(drop);
        (memory.is_err_and(is_denied) || descriptors.is_err_and(is_denied)) && self.is_waiting()
    }

    /// The entry of `table` for this call.
    pub fn find_in<T: Copy>(&self, table: &[(c_long, T)]) -> Option<T> {
        table.iter().find(|(call, _)| *call == self.call).map(|(_, entry)| *entry)
    }

    pub fn integer(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    /// A descriptor, and a path from it that may be empty.
    pub fn name(&self, file: File) -> io::Result<(i32, PathBuf)> {
        let (folder, address) = match file {
            File::Descriptor(index) => (self.integer(index), 0),
            File::At(index) => (self.integer(index), self.arguments[index + 1]),
            File::Path(index) => (libc::AT_FDCWD, self.arguments[index]),
        };
        let name = if address == 0 { OsString::new() } else { self.string(address)? };
        Ok((folder, name.into()))
    }

    /// The path from the root, with links and `..` as the caller wrote them.
    pub fn path(&self, file: File) -> io::Result<PathBuf> {
        let (folder, name) = self.name(file)?;
        self.path_from(folder, &name)
    }

    /// What `name` means to the caller, from the folder behind a descriptor.
    pub fn path_from(&self, folder: i32, name: &Path) -> io::Result<PathBuf> {
        let folder = || fs::read_link(self.descriptor(folder));
        match self.own_name(name) {
            Some(path) => Ok(path),
            None if name.is_absolute() => Ok(name.to_owned()),
            None => Ok(below(folder()?, name)),
        }
    }

    /// The file itself, also where the caller has mounts of its own.
    pub fn open(&self, file: File, last: Last) -> io::Result<Handle> {
        let (folder, name) = self.name(file)?;
        self.open_from(folder, &name, last)
    }

    pub fn open_from(&self, folder: i32, name: &Path, last: Last) -> io::Result<Handle> {
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, last == Last::Link && name != OsStr::new(""));
        Handle::new(match self.own_name(name) {
            Some(path) => open(path, flags, Mode::empty()),
            None if name.is_absolute() => {
                let root =
                    open(self.in_proc("root"), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
                // The kernel gives up if anything on the host is renamed while it follows a `..`.
                let tries = std::iter::repeat_with(|| {
                    openat2(&root, name, flags, Mode::empty(), ResolveFlags::IN_ROOT)
                });
                let settled =
                    |opened: &Result<_, _>| !matches!(opened, Err(rustix::io::Errno::AGAIN));
                tries.take(100).find(settled).unwrap_or(Err(rustix::io::Errno::AGAIN))
            }
            None => open(below(self.descriptor(folder), name), flags, Mode::empty()),
        }?)
    }

    fn own_name(&self, name: &Path) -> Option<PathBuf> {
        OWN_NAMES.into_iter().find_map(|(alias, part)| {
            let rest = name.strip_prefix(alias).ok()?;
            Some(below(self.in_proc(part), rest))
        })
    }

    fn descriptor(&self, number: i32) -> PathBuf {
        self.in_proc(&if number == libc::AT_FDCWD {
            "cwd".to_owned()
        } else {
            format!("fd/{number}")
        })
    }

    /// Whether the descriptor at this position is open for writing.
    pub fn can_write_to(&self, index: usize) -> io::Result<bool> {
        let link = fs::symlink_metadata(self.descriptor(self.integer(index)))?;
        Ok(link.permissions().mode() & libc::S_IWUSR != 0)
    }

    /// A number that `/proc` gives for the descriptor at this position.
    pub fn details_of(&self, index: usize, field: &str, radix: u32) -> io::Result<u64> {
        self.number_in(&format!("fdinfo/{}", self.integer(index)), field, radix)
    }

    /// A number that `/proc` gives for the caller.
    pub fn status(&self, field: &str, radix: u32) -> io::Result<u64> {
        self.number_in("status", field, radix)
    }

    fn number_in(&self, part: &str, field: &str, radix: u32) -> io::Result<u64> {
        let bytes = fs::read(self.in_proc(part))?;
        let text = String::from_utf8_lossy(&bytes);
        let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        u64::from_str_radix(value.unwrap_or_default().trim(), radix).map_err(io::Error::other)
    }

    pub fn in_proc(&self, part: &str) -> PathBuf {
        format!("/proc/{}/{part}", self.thread).into()
    }

    /// What lies at an address, with zeroes from where nothing is mapped.
    pub fn memory<const LENGTH: usize>(&self, address: u64) -> io::Result<[u8; LENGTH]> {
        let mut bytes = [0; LENGTH];
        let remote = RemoteIoVec { base: address as usize, len: LENGTH };
        let local = IoSliceMut::new(&mut bytes);
        process_vm_readv(Pid::from_raw(self.thread), &mut [local], &[remote])?;
        Ok(bytes)
    }

    fn string(&self, address: u64) -> io::Result<OsString> {
        let mut bytes = Vec::new();
        while bytes.len() <= ARGUMENT_LIMIT {
            let at = address.wrapping_add(bytes.len() as u64);
            let piece: [u8; PIECE] = self.memory(at)?;
            let piece = &piece[..PIECE - at as usize % PIECE];
            let end = memchr::memchr(0, piece);
            bytes.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                return Ok(OsString::from_vec(bytes));
            }
        }
        Err(Errno::E2BIG.into())
    }

    /// The strings in the list that the argument at this position points to.
    pub fn strings(&self, index: usize) -> io::Result<Vec<OsString>> {
        const POINTER: usize = size_of::<u64>();
        let (list, mut strings, mut size) = (self.arguments[index], Vec::new(), 0);
        while size <= COMMAND_LINE_LIMIT {
            let entry = list.wrapping_add((strings.len() * POINTER) as u64);
            let address = if list == 0 { 0 } else { u64::from_ne_bytes(self.memory(entry)?) };
            if address == 0 {
                return Ok(strings);
            }
            let string = self.string(address)?;
            size += string.len() + POINTER;
            strings.push(string);
        }
        Err(Errno::E2BIG.into())
    }
}

/// Unlike `join`, it adds no slash for an empty name.
pub(crate) fn below(folder: impl Into<PathBuf>, name: &Path) -> PathBuf {
    if name == OsStr::new("") { folder.into() } else { folder.into().join(name) }
}
