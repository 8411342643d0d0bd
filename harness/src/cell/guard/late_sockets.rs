//! With namespaces, the mounts leave out the host's sockets; but not one that the host binds in a
//! shown folder once the cell is made.

use std::path::Path;

use nix::sys::statvfs::{FsFlags, statvfs};

use super::DENIED;
use super::sockets::{Address, destinations, rules_for_destinations};
use crate::cell::View;
use crate::syscall::filter::Rule;
use crate::syscall::{Answer, Caller, Inspector};

pub(in crate::cell) struct LateSockets(pub(in crate::cell) View);

impl LateSockets {
    /// All that the cell shows of the host is read-only, and the runner can bind nothing there.
    fn is_the_hosts(&self, real: &Path) -> bool {
        statvfs(real).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_RDONLY))
            && !self.0.names(real)
    }
}

impl Inspector for LateSockets {
    fn rules(&self) -> Vec<Rule> {
        rules_for_destinations()
    }

    fn decide(&self, caller: &Caller) -> Answer {
        let is_barred =
            |address| matches!(address, Address::File(real) if self.is_the_hosts(&real));
        if destinations(caller).flatten().any(is_barred) { DENIED } else { Answer::Continue }
    }
}
