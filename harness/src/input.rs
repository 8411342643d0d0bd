//! Files that a user names. Each is a regular file within a stated limit, or is refused at once.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// Opens a regular file of at most `limit` bytes, which is a whole number of MiB.
pub fn open(path: &Path, limit: u64) -> io::Result<io::Take<File>> {
    // Otherwise a FIFO would block here, before it can be refused.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let found = file.metadata()?;
    if !found.is_file() {
        let kind = if found.is_dir() { "a folder" } else { "a FIFO or a device" };
        let problem = format!("it is {kind}, not a regular file");
        return Err(io::Error::new(ErrorKind::InvalidInput, problem));
    }
    if found.len() > limit {
        let problem = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, problem));
    }
    Ok(file.take(limit))
}

pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path, limit)?.read_to_end(&mut bytes).map(|_| bytes)
}
