//! The Unix sockets that have a name, as the kernel lists them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{fs, io};

use regex::bytes::Regex;

/// Each with its inode. `procfs` gives up on the whole table at one name that is no UTF-8.
pub(super) fn named_sockets() -> io::Result<Vec<(PathBuf, u64)>> {
    static ROW: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^(?:\S+ +){6}(\d+) (.+)$").expect("the pattern is valid")
    });
    let table = fs::read("/proc/net/unix")?;
    let sockets = ROW.captures_iter(&table).filter_map(|row| {
        Some((OsStr::from_bytes(&row[2]).into(), String::from_utf8_lossy(&row[1]).parse().ok()?))
    });
    Ok(sockets.collect())
}
