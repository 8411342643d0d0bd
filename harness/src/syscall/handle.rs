//! A hold on a file that neither reads it nor depends on its name.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// Tells one file from another, for as long as both exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inode {
    pub device: u64,
    number: u64,
}

impl Inode {
    pub fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), number: metadata.ino() }
    }
}

#[derive(Debug)]
pub struct Handle {
    file: File,
    /// As it was when the file was found.
    pub found: Metadata,
}

impl Handle {
    pub(super) fn new(descriptor: OwnedFd) -> io::Result<Self> {
        let file = File::from(descriptor);
        Ok(Self { found: file.metadata()?, file })
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        Self::new(File::options().read(true).custom_flags(libc::O_PATH).open(path)?.into())
    }

    /// It does not count as one who has the file open for writing, as `descriptor` may.
    pub fn of(descriptor: impl AsFd) -> io::Result<Self> {
        Self::open(&route_to(descriptor.as_fd()))
    }

    pub fn inode(&self) -> Inode {
        Inode::of(&self.found)
    }

    pub fn now(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    /// A path that leads to the file whatever becomes of its name.
    pub fn route(&self) -> PathBuf {
        route_to(self.as_fd())
    }

    /// Its name with all links resolved, or the last that it had.
    pub fn path(&self) -> io::Result<PathBuf> {
        let path = fs::read_link(self.route())?;
        let former = path.as_os_str().as_bytes().strip_suffix(b" (deleted)");
        Ok(former.map_or(path.clone(), |former| OsStr::from_bytes(former).into()))
    }

    /// For a regular file.
    pub fn read(&self) -> io::Result<File> {
        File::open(self.route())
    }
}

impl AsFd for Handle {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

fn route_to(descriptor: BorrowedFd) -> PathBuf {
    format!("/proc/self/fd/{}", descriptor.as_raw_fd()).into()
}
