//! Copies from PyPI, each in a virtual environment. A lock is a requirements file with hashes.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use regex::bytes::{NoExpand, Regex};

use super::manager::Manager;
use super::registry::Order;

const PIP: Manager = Manager { name: "pip", origin: "it comes with the runner's Python" };
pub(super) const MARK: &str = "pyvenv.cfg";

pub(super) fn fetch(order: &Order) -> io::Result<()> {
    let Order { package, version, lock, runtime, draft, copy, .. } = *order;
    let python = || {
        let mut python = Command::new(runtime.unwrap_or(Path::new("")).join("bin/python"));
        python.args(["-I", "-m"]);
        python
    };
    PIP.run(python().args(["venv", "--without-pip"]).arg(copy), order)?;
    let mut pip = python();
    pip.args(["pip", "--python"]).arg(copy).args(["install", "--quiet", "--no-input"]);
    // A source package would run its own code to be built.
    pip.args(["--only-binary=:all:", "--disable-pip-version-check"]);
    match lock {
        Some(lock) => {
            let file = draft.join("requirements.txt");
            fs::write(&file, lock)?;
            pip.args(["--require-hashes", "--no-deps", "--requirement"]).arg(file)
        }
        None => pip.arg(format!("{package}[{}]=={version}", order.extras.join(","))),
    };
    PIP.run(&mut pip, order)?;
    point_launchers_at(order.place, copy)
}

/// pip writes the interpreter's whole path into each.
fn point_launchers_at(place: &Path, copy: &Path) -> io::Result<()> {
    let old = Regex::new(&regex::escape(&copy.to_string_lossy())).map_err(io::Error::other)?;
    for entry in fs::read_dir(copy.join("bin"))? {
        let launcher = entry?.path();
        if launcher.is_symlink() || !launcher.is_file() {
            continue;
        }
        let text = fs::read(&launcher)?;
        if text.starts_with(b"#!") {
            fs::write(launcher, old.replace_all(&text, NoExpand(place.as_os_str().as_bytes())))?;
        }
    }
    Ok(())
}

pub(super) fn version_in(copy: &Path, package: &str) -> Option<String> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut installed =
        entries(&copy.join("lib")).flat_map(|python| entries(&python.path().join("site-packages")));
    let start = format!("{}-", package.replace('-', "_"));
    installed.find_map(|entry| {
        let name = entry.file_name().to_str()?.to_lowercase();
        Some(name.strip_prefix(&start)?.strip_suffix(".dist-info")?.to_owned())
    })
}
