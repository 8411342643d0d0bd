//! `cargo xtask e2e` and `explore`: each builds runcert, and then becomes `runcert run` or `runcert explore`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::workspace::{build_runcert, root};

pub fn become_runcert(subcommand: &str, arguments: &[OsString]) -> Result<ExitCode> {
    // In this process's place, so that signals and the exit code are runcert's own.
    Err(runcert_command(&build_runcert()?).arg(subcommand).args(arguments).exec())
        .context("cannot run runcert")
}

/// runcert, with the checkout's pinned runners and its output under `target/e2e`.
pub fn runcert_command(runcert: &Path) -> Command {
    let out = root().join("target/e2e");
    let from_here = std::env::current_dir().ok().and_then(|here| out.strip_prefix(here).ok());
    let mut command = Command::new(runcert);
    command
        .env("RUNCERT_INVOKED_AS", "cargo xtask e2e")
        .env("RUNCERT_RUNNERS", root().join("target/runners"))
        .env("RUNCERT_OUT_BASE", from_here.unwrap_or(&out));
    command
}

pub fn runcert_run(runcert: &Path) -> Command {
    let mut command = runcert_command(runcert);
    command.arg("run");
    command
}
