//! `cargo xtask defects`: builds runcert, then hands over to the checker that lives with the defects.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let cargo = |verb, package| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([verb, "--locked", "--package", package]);
        cargo
    };
    ensure!(cargo("build", "runcert").status()?.success(), "runcert does not build");
    let checked = cargo("run", "runcert-defects").arg("--").args(arguments).status()?;
    Ok(if checked.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
