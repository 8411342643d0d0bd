//! `cargo xtask ci`: all that a change must pass.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::e2e::runcert_run;
use crate::workspace::{build_runcert_with, cargo, root, succeed};

pub fn run() -> Result<()> {
    succeed(&mut cargo(&["fmt", "--all", "--check"]))?;
    succeed(&mut cargo(&[
        "clippy",
        "--workspace",
        "--all-targets",
        "--locked",
        "--",
        "--deny",
        "warnings",
    ]))?;
    // Most tests wait for a runner, so more of them than there are cores run at once.
    succeed(cargo(&["test", "--workspace"]).env("RUST_TEST_THREADS", "4"))?;
    // The tests' own build, since one of a single package would compile much of it again.
    let runcert = build_runcert_with(&["--workspace", "--all-targets"])?;
    succeed(Command::new(runcert.with_file_name("runcert-defects")).arg("--build-only"))?;
    crate::python::check(&runcert)?;
    crate::javascript::lint()?;
    drive_codex(&runcert)
}

/// A harness that only passes its own reference proves nothing.
fn drive_codex(runcert: &Path) -> Result<()> {
    crate::runners::install(runcert, &["codex".to_owned()])?;
    let mut run = runcert_run(runcert);
    run.args(["--suite", "process-session", "--runner", "codex", "--baseline"]);
    succeed(run.arg(root().join("fixtures/manifests/baselines/codex.toml")))
}
