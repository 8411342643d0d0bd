//! What the host allows.

use std::path::PathBuf;
use std::{env, fs};

use nix::unistd::{AccessFlags, access};

use super::Isolation;
use crate::manifest::HostFeature;

/// Where cells are made: `TMPDIR` when it is set. Otherwise `/var/tmp` comes before `/tmp`,
/// which many sandboxes leave writable, so that a cell has a place outside them.
pub fn temp_base() -> PathBuf {
    let usable = env::var_os("TMPDIR").is_none() && access("/var/tmp", AccessFlags::W_OK).is_ok();
    if usable { "/var/tmp".into() } else { env::temp_dir() }
}

/// Names the setting that would allow namespaces here.
pub fn namespace_advice() -> String {
    let barriers = [
        ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
        ("kernel.unprivileged_userns_clone", "0", "1"),
        ("user.max_user_namespaces", "0", "15000"),
    ];
    let barred = barriers.into_iter().find(|(name, barring, _)| {
        let value = fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/")));
        value.is_ok_and(|value| value.trim() == *barring)
    });
    match barred {
        Some((name, _, allowing)) => {
            format!("`sudo sysctl -w {name}={allowing}` allows namespaces")
        }
        None => {
            "under Docker, `--security-opt seccomp=unconfined --security-opt apparmor=unconfined \
                 --security-opt systempaths=unconfined` allows namespaces; under Ubuntu, \
                 `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
                .to_owned()
        }
    }
}

/// Asked from inside a cell, since that is where the runner would ask.
pub fn has_feature(feature: HostFeature, isolation: Isolation) -> bool {
    match feature {
        HostFeature::Landlock => {
            const ASK_VERSION: libc::c_uint = 1;
            let no_rules = std::ptr::null::<u8>();
            // SAFETY: with a null pointer and this flag, the call only returns a number.
            unsafe {
                libc::syscall(libc::SYS_landlock_create_ruleset, no_rules, 0_usize, ASK_VERSION) > 0
            }
        }
        HostFeature::UserNamespaces => {
            isolation == Isolation::Namespaces || super::namespaces::are_allowed()
        }
    }
}
