//! `cargo xtask defects`: builds runcert, then becomes the checker that lives with the defects.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::workspace::{build_runcert, cargo};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    Err(checker()?.args(arguments).exec()).context("cannot run cargo")
}

pub fn checker() -> Result<Command> {
    build_runcert()?;
    Ok(cargo(&["run", "--locked", "--package", "runcert-defects", "--"]))
}
