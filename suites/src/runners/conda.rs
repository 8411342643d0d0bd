//! Copies from conda-forge. Each line of a lock is `PLATFORM NAME VERSION BUILD SHA256`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde::Deserialize;

use super::manager::Manager;
use super::registry::Order;

const MICROMAMBA: Manager = Manager {
    name: "micromamba",
    origin: "this runner, or its interpreter, comes from conda-forge",
};
const PLATFORM: &str = if cfg!(target_arch = "x86_64") { "linux-64" } else { "linux-aarch64" };
/// The folder with a record of each package.
pub(super) const RECORDS: &str = "conda-meta";

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Package {
    name: String,
    version: String,
    build: String,
    sha256: String,
}

pub(super) fn is_at_hand() -> bool {
    which::which(MICROMAMBA.name).is_ok()
}

/// Those for this kind of machine.
pub(super) fn locked(lock: &str) -> BTreeSet<Package> {
    let package = |line: &str| {
        let words =
            Vec::from_iter(line.strip_prefix(PLATFORM)?.split_whitespace().map(String::from));
        let [name, version, build, sha256] = words.try_into().ok()?;
        Some(Package { name, version, build, sha256 })
    };
    lock.lines().filter_map(package).collect()
}

pub(super) fn fetch(order: &Order) -> io::Result<()> {
    let Order { package, version, lock, draft, copy, place, .. } = *order;
    let mut create = Command::new(MICROMAMBA.name);
    create.args(["create", "--yes", "--override-channels", "--channel=conda-forge"]);
    // It would add the draft to the user's list of environments. Their settings still count.
    let settings = env::var_os("CONDARC").map(PathBuf::from);
    let settings =
        settings.or_else(|| Some(env::home_dir()?.join(".condarc")).filter(|it| it.exists()));
    create.env("HOME", draft).envs(settings.map(|file| ("CONDARC", file)));
    create.arg("--root-prefix").arg(draft.join("cache"));
    create.arg("--prefix").arg(copy).arg("--relocate-prefix").arg(place);
    let due = lock.map(locked);
    match &due {
        Some(due) => create.args(due.iter().map(|Package { name, version, build, sha256 }| {
            format!("{name}=={version}={build}[sha256={sha256}]")
        })),
        None => create.arg(format!("{package}=={version}")),
    };
    MICROMAMBA.run(&mut create, order)?;
    let installed = installed(copy);
    match due.as_ref().and_then(|due| due.symmetric_difference(&installed).next()) {
        None => Ok(()),
        Some(odd) => Err(io::Error::other(format!("{} is not as runcert's lock has it", odd.name))),
    }
}

fn installed(copy: &Path) -> BTreeSet<Package> {
    let records = fs::read_dir(copy.join(RECORDS)).into_iter().flatten().flatten();
    records.filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok()).collect()
}

pub(super) fn version_in(copy: &Path, package: &str) -> Option<String> {
    installed(copy).into_iter().find(|own| own.name == package).map(|own| own.version)
}
