//! What the host allows.

use std::path::{Path, PathBuf};
use std::{env, fs};

use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{AccessFlags, access};

use super::Isolation;
use crate::manifest::HostFeature;

/// Where cells are made: `TMPDIR` when it is set and not empty. Otherwise `/var/tmp` comes before
/// `/tmp`, which many sandboxes leave writable, so that a cell has a place outside them.
pub fn temp_base() -> PathBuf {
    let chosen = env::var_os("TMPDIR").filter(|folder| !folder.is_empty());
    let usable =
        access("/var/tmp", AccessFlags::W_OK).is_ok() && runs_programs("/var/tmp".as_ref());
    chosen.unwrap_or_else(|| if usable { "/var/tmp" } else { "/tmp" }.into()).into()
}

/// False for a folder that is mounted `noexec`.
pub fn runs_programs(folder: &Path) -> bool {
    !statvfs(folder).is_ok_and(|disk| disk.flags().contains(FsFlags::ST_NOEXEC))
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
        HostFeature::Landlock => super::confine::landlock_version() > 0,
        HostFeature::UserNamespaces => match isolation {
            Isolation::Namespaces => true,
            // Landlock forbids the mounts that they would be for.
            Isolation::Subreaper => false,
            Isolation::Unconfined => super::namespaces::are_allowed(),
        },
    }
}
