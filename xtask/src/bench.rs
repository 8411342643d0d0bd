//! `cargo xtask bench`: runs the benchmarks that live with runcert, in a release build.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::runners;
use crate::workspace::{build_runcert_with, cargo, root};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    if arguments.is_empty() || arguments.contains(&"codex".into()) {
        runners::install(
            &build_runcert_with(&["--release", "--bench", "targets"])?,
            &["codex".to_owned()],
        )?;
    }
    let mut bench =
        cargo(&["bench", "--locked", "--package", "runcert", "--bench", "targets", "--"]);
    bench.args(arguments).env("RUNCERT_RUNNERS", root().join("target/runners"));
    Err(bench.exec()).context("cannot run cargo")
}
