//! A file system of its own inside the cell, small enough to be filled for real.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use nix::mount::{MsFlags, mount};

const BALLAST: &str = ".ballast";

pub struct SmallDisk(PathBuf);

impl SmallDisk {
    /// Only the init of a cell with namespaces can do this.
    pub fn mount(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        mount(Some("tmpfs"), folder, Some("tmpfs"), MsFlags::empty(), Some("size=1m,mode=755"))?;
        Ok(Self(folder.join(BALLAST)))
    }

    /// Takes every block that is free.
    pub fn fill(&self) -> io::Result<()> {
        let mut ballast = File::options().append(true).create(true).open(&self.0)?;
        match io::copy(&mut io::repeat(b'.').take(2 << 20), &mut ballast) {
            Err(error) if error.kind() == ErrorKind::StorageFull => Ok(()),
            Err(error) => Err(error),
            Ok(_) => Err(io::Error::other("the small disk did not fill")),
        }
    }

    pub fn free(&self) -> io::Result<()> {
        File::create(&self.0).map(drop)
    }
}
