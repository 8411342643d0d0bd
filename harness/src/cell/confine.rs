//! What a cell's init gives up, for itself and for all that it starts.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
};
use nix::errno::Errno;
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use super::view::Pieces;
use crate::syscall::filter::{Argument, Filter, Foreign, Rule};

/// The devices that any program may take for granted.
pub(super) const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
/// Before this version, Landlock forbids every rename from one folder to another.
const LEAST_LANDLOCK: i64 = 2;
/// From this version on, it keeps signals inside.
pub(super) const LANDLOCK_WITH_SCOPES: i64 = 6;

/// Zero where the kernel has no Landlock.
pub(super) fn landlock_version() -> i64 {
    const ASK_VERSION: libc::c_uint = 1;
    let no_rules = std::ptr::null::<u8>();
    // SAFETY: with a null pointer and this flag, the call only returns a number.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, no_rules, 0_usize, ASK_VERSION) }
        .max(0)
}

/// No namespace covers the user's keyring, or socket families such as a hypervisor's.
fn rules_of_every_cell() -> Vec<Rule> {
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let other_sockets = families
        .into_iter()
        .fold(Rule::fail(libc::SYS_socket, Errno::EAFNOSUPPORT), |rule, family| {
            rule.when(Argument::IsNot(0, family))
        });
    let keyring = [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key];
    keyring.map(|call| Rule::fail(call, Errno::ENOSYS)).into_iter().chain([other_sockets]).collect()
}

pub(super) fn in_namespaces() -> io::Result<()> {
    match Filter::new(&rules_of_every_cell(), Foreign::Allowed) {
        // Filters are written for two architectures, and namespaces work on all.
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(()),
        filter => filter?.install(),
    }
}

/// Without namespaces. What this leaves open is for the [guard](super::guard) to decide.
pub(super) fn on_the_host(shown: &Pieces, cell: &Path, landlock: i64) -> io::Result<()> {
    if landlock < LEAST_LANDLOCK {
        return Err(io::Error::other("the kernel offers no Landlock of Linux 5.19 or later"));
    }
    restrict_files(shown, cell, ABI::from(landlock as i32)).map_err(io::Error::other)?;

    // io_uring makes calls that no filter sees, and System V objects are shared with the host.
    let absent = [
        libc::SYS_io_uring_setup,
        libc::SYS_shmget,
        libc::SYS_shmat,
        libc::SYS_shmctl,
        libc::SYS_msgget,
        libc::SYS_msgctl,
        libc::SYS_semget,
        libc::SYS_semctl,
        libc::SYS_mq_open,
        libc::SYS_mq_unlink,
    ];
    let mut rules = rules_of_every_cell();
    rules.extend(absent.map(|call| Rule::fail(call, Errno::ENOSYS)));
    // The guard could no longer read the addresses that such a process connects to.
    let undumpable = Rule::skip(libc::SYS_prctl).when(Argument::Is(0, libc::PR_SET_DUMPABLE));
    rules.push(undumpable.when(Argument::Is(1, 0)));
    Filter::new(&rules, Foreign::Refused)?.install()?;

    // Root keeps only its way to the runner's files, which Landlock bounds.
    let mut sets = capabilities(None)?;
    sets.permitted &= CapabilitySet::DAC_OVERRIDE | CapabilitySet::DAC_READ_SEARCH;
    (sets.effective, sets.inheritable) = (sets.permitted, CapabilitySet::empty());
    Ok(set_capabilities(None, sets)?)
}

fn restrict_files(shown: &Pieces, cell: &Path, abi: ABI) -> Result<(), landlock::RulesetError> {
    // Sockets are the guard's, on every kernel alike.
    let all = AccessFs::from_all(abi) & !AccessFs::ResolveUnix;
    let (read, devices) =
        (AccessFs::from_read(abi), DEVICES.iter().chain(&["/dev/ptmx", "/dev/pts"]));
    let mut ruleset = Ruleset::default().handle_access(all)?;
    if abi as i64 >= LANDLOCK_WITH_SCOPES {
        ruleset = ruleset.scope(Scope::Signal)?;
    }
    let ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(&shown.trees, read))?
        .add_rules(path_beneath_rules(&shown.split, AccessFs::ReadDir))?
        // No rule can tell the cell's processes from the host's, so the guard does.
        .add_rules(path_beneath_rules(["/proc"], (read | AccessFs::from_file(abi)) & all))?
        .add_rules(path_beneath_rules(devices, AccessFs::from_file(abi) & all))?
        .add_rules(path_beneath_rules([cell], all))?;
    ruleset.restrict_self().map(drop)
}
