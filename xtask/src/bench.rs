//! `cargo xtask bench`: runs the benchmarks that live with runcert, in a release build.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::workspace::{build_runcert_with, cargo, root};
use crate::{defects, runners};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let has = |row: &str| arguments.is_empty() || arguments.contains(&row.into());
    if ["codex", "waiting", "sweep"].into_iter().any(has) {
        runners::install(
            &build_runcert_with(&["--release", "--bench", "targets"])?,
            &["codex".to_owned()],
        )?;
    }
    let mut bench =
        cargo(&["bench", "--locked", "--package", "runcert", "--bench", "targets", "--"]);
    bench.args(arguments).env("RUNCERT_RUNNERS", root().join("target/runners"));
    let mut is_met = bench.status().context("cannot run cargo")?.success();
    // A sweep that is quick is of no use unless it finds the same.
    if has("sweep") {
        is_met &= defects::checker()?.arg("--all-points").status()?.success();
    }
    Ok(ExitCode::from(u8::from(!is_met)))
}
