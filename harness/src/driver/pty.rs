//! A fresh pseudo-terminal.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;

use nix::fcntl::OFlag;
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

pub(super) const ROWS: u16 = 40;
pub(super) const COLUMNS: u16 = 120;

/// Its master, and its device, which is no one's controlling terminal yet.
pub(super) fn open() -> io::Result<(OwnedFd, File)> {
    let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC)?;
    grantpt(&master).and_then(|()| unlockpt(&master))?;
    let mut options = File::options();
    options.read(true).write(true).custom_flags(libc::O_NOCTTY);
    let device = options.open(ptsname_r(&master)?)?;
    tcsetwinsize(&device, Winsize { ws_row: ROWS, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 })?;
    Ok((master.into(), device))
}
