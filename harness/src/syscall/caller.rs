//! A thread that is held in a call, and what its arguments stand for.

use std::ffi::{CStr, OsStr};
use std::fs;
use std::io::{self, IoSliceMut};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::c_long;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

pub struct Caller {
    pub thread: i32,
    pub call: c_long,
    pub arguments: [u64; 6],
}

/// How a call names a file, by the positions of its arguments.
#[derive(Clone, Copy)]
pub enum File {
    Descriptor(usize),
    /// A folder's descriptor, and then a path. With no path, the descriptor's own file.
    At(usize),
    Path(usize),
}

impl Caller {
    /// The entry of `table` for this call.
    pub fn find_in<T: Copy>(&self, table: &[(c_long, T)]) -> Option<T> {
        table.iter().find(|(call, _)| *call == self.call).map(|(_, entry)| *entry)
    }

    pub fn integer(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    /// The path from the root, with links and `..` as the caller wrote them.
    pub fn path(&self, file: File) -> io::Result<PathBuf> {
        let (folder, address) = match file {
            File::Descriptor(index) => (self.integer(index), 0),
            File::At(index) => (self.integer(index), self.arguments[index + 1]),
            File::Path(index) => (libc::AT_FDCWD, self.arguments[index]),
        };
        if address == 0 {
            return self.descriptor(folder);
        }
        let bytes: [u8; libc::PATH_MAX as usize] = self.memory(address)?;
        let name = CStr::from_bytes_until_nul(&bytes).map_err(io::Error::other)?;
        self.path_from(folder, Path::new(OsStr::from_bytes(name.to_bytes())))
    }

    /// What `name` means to the caller, from the folder behind a descriptor.
    pub fn path_from(&self, folder: i32, name: &Path) -> io::Result<PathBuf> {
        let own = [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")];
        let of_caller = own.into_iter().find_map(|(alias, part)| {
            Some(self.in_proc(part).join(name.strip_prefix(alias).ok()?))
        });
        match of_caller {
            Some(path) => Ok(path),
            None if name.is_absolute() => Ok(name.to_owned()),
            None if name.as_os_str().is_empty() => self.descriptor(folder),
            None => Ok(self.descriptor(folder)?.join(name)),
        }
    }

    fn descriptor(&self, number: i32) -> io::Result<PathBuf> {
        let link = if number == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{number}") };
        fs::read_link(self.in_proc(&link))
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
}
