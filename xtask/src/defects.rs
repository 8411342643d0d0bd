//! `cargo xtask defects`: builds runcert, then becomes the checker that lives with the defects.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::workspace::{build_runcert, cargo};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    build_runcert()?;
    let mut checker = cargo(&["run", "--locked", "--package", "runcert-defects", "--"]);
    Err(checker.args(arguments).exec()).context("cannot run cargo")
}
