//! `cargo xtask dist`: an archive of static programs, which run wherever it is unpacked.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::workspace::{build_runcert_with, root, succeed};

/// runcert looks for the other two beside itself.
const PROGRAMS: [&str; 3] = ["runcert", "runcert-probe", "runcert-reference"];
const PAPERS: [&str; 4] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];
/// The vendor guide's worked example, without what its tools leave behind.
const EXAMPLE: [&str; 3] =
    ["--exclude=__pycache__", "--exclude=.*_cache", "fixtures/python-runner"];

pub fn run() -> Result<()> {
    // Naming the target keeps the flag from build scripts and macros, which cannot be static.
    let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let flags = format!("target.{target}.rustflags = ['-Ctarget-feature=+crt-static']");
    let runcert = build_runcert_with(&["--release", "--target", &target, "--config", &flags])?;
    for program in PROGRAMS {
        let loader =
            Command::new("readelf").arg("-l").arg(runcert.with_file_name(program)).output()?;
        let is_static =
            loader.status.success() && !String::from_utf8_lossy(&loader.stdout).contains("INTERP");
        ensure!(
            is_static,
            "{program} is not static; unset RUSTFLAGS, which overrides the flag for that"
        );
    }
    let name = format!("runcert-{}-{}-linux", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let (folder, archive) = (root().join("target/dist"), format!("{name}.tar.gz"));
    fs::create_dir_all(&folder)?;

    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--mode=u=rwX,go=rX"]);
    tar.arg(format!("--transform=s,^,{name}/,")).arg("--file").arg(folder.join(&archive));
    tar.arg("--directory").arg(runcert.parent().unwrap_or(Path::new("."))).args(PROGRAMS);
    succeed(tar.arg("--directory").arg(root()).args(PAPERS).args(EXAMPLE))?;

    let digest = File::create(folder.join(format!("{archive}.sha256")))?;
    succeed(Command::new("sha256sum").arg(&archive).current_dir(&folder).stdout(digest))?;
    println!("{}", folder.join(archive).display());
    Ok(())
}
