//! Who a cell's processes run as.

use std::io;

use nix::sys::prctl;
use nix::unistd::{Gid, Uid, setgroups, setresgid, setresuid};

use super::failure::doing;

pub(super) const NOBODY: u32 = 65534;
/// Stands for the caller, or for `nobody`, inside namespaces.
pub(super) const CELL_UID: u32 = 1000;

pub(super) fn become_nobody() -> io::Result<()> {
    let (uid, gid) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    setgroups(&[])
        .and_then(|()| setresgid(gid, gid, gid))
        .and_then(|()| setresuid(uid, uid, uid))
        // A change of user makes /proc/self root's, and the uid map could not be written.
        .and_then(|()| prctl::set_dumpable(true))
        .map_err(doing("give up being root"))
}
