//! `cargo xtask ci`: all that a change must pass.

use anyhow::Result;

use crate::e2e::runcert_run;
use crate::workspace::{build_runcert, cargo, root, succeed};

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
    succeed(&mut cargo(&["test", "--workspace"]))?;
    succeed(crate::defects::checker()?.arg("--build-only"))?;
    crate::python::check()?;
    crate::sdks::lint()?;
    drive_codex()
}

/// A harness that only passes its own reference proves nothing.
fn drive_codex() -> Result<()> {
    crate::runners::install(root(), &["codex".to_owned()])?;
    let mut run = runcert_run(&build_runcert()?);
    run.args(["--suite", "process-session", "--runner", "codex", "--baseline"]);
    succeed(run.arg(root().join("fixtures/manifests/baselines/codex.toml")))
}
